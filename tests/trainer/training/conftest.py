import numpy as np
import pytest
import soundfile

from tests.signals import corona, noise, sparks

SOURCES = {"corona": corona, "sparks": sparks, "normal": noise}


@pytest.fixture(scope="session")
def write_data():
    """Writes audio-band recordings of three classes, with a manifest."""

    def write(folder, *, labels=tuple(SOURCES), groups=3, takes=2, rate_hz=16_000, seed=0):
        rows = ["path,label,group"]
        for number, (label, group, take) in enumerate(np.ndindex(len(labels), groups, takes)):
            source = list(SOURCES.values())[label]
            sensor = {} if source is noise else {"sensor_hz": 3000 + 300 * group}
            samples = source(0.5, rate_hz=rate_hz, seed=1000 * seed + number, **sensor)
            path = f"class{label}/g{group}-{take}.wav"
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(folder / path, samples, rate_hz)
            rows.append(f"{path},{labels[label]},site{group}")
        (folder / "manifest.csv").write_text("\n".join(rows) + "\n", encoding="utf-8")
        return folder

    return write
