"""The readers under the stock model."""

import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr

import hissgear
from hissgear.recordings import open_recording
from hissgear_trainer.simulator import draw_site, record
from tests.edge.recordings.writers import WRITERS, options_for

RATE_HZ = 250_000
SCOPE_RATE_HZ = 50_000_000
# FLAC cannot state such a rate.
SCOPE_FORMATS = sorted(WRITERS.keys() - {"sound.flac"})

# A child's ru_maxrss starts from its parent's, so the child reports its own high-water mark.
DIAGNOSE = """
import atexit, pathlib, re, sys
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]))
from hissgear.cli import main
main()
"""


def simulated(label, duration_s):
    rng = np.random.default_rng(5)
    site = draw_site(rng, rate_hz=RATE_HZ, mains_hz=50)
    samples = record(site, label, rng, duration_s=duration_s, snr_db=25)
    return samples * (20_000 / np.abs(samples).max())


def diagnose(path, **options):
    """The result, and the peak memory in MB."""
    flags = {"rate_hz": "--rate", "sample_type": "--sample-type"}
    arguments = [f"{flags[name]}={value}" for name, value in options.items()]
    command = [sys.executable, "-c", DIAGNOSE, "diagnose", "--json", path, *arguments]
    result, peak_kib = subprocess.check_output(command, text=True).splitlines()
    print(path.name, peak_mb := int(peak_kib) * 1024 // 10**6, "MB")
    return json.loads(result), peak_mb


@pytest.mark.parametrize("label", ["particle", "normal"])
def test_same_verdict_in_each_format(tmp_path, label):
    model = hissgear.load_model()
    codes = simulated(label, model.recipe.window_s).astype(np.int16)
    expected = model.diagnose(codes / 2**15, rate_hz=RATE_HZ)
    assert expected.verdict == label
    for name, write in WRITERS.items():
        write(tmp_path / name, codes, RATE_HZ)
        result = model.diagnose_recording(
            open_recording(tmp_path / name, **options_for(name, RATE_HZ))
        )
        assert result.verdict == label, name
        assert result.confidence == pytest.approx(expected.confidence, abs=1e-3), name


@pytest.fixture(scope="module")
def scope_capture():
    """A strong tone at 1.04 MHz would fold down to 40 kHz without anti-aliasing."""
    samples = soxr.resample(simulated("particle", 0.5), RATE_HZ, SCOPE_RATE_HZ)
    tone = 10_000 * np.sin(2 * np.pi * 1.04e6 / SCOPE_RATE_HZ * np.arange(2500))
    return (samples + np.resize(tone.astype(np.float32), len(samples))).astype(np.int16)


@pytest.mark.slow
@pytest.mark.parametrize("name", SCOPE_FORMATS)
def test_half_a_second_at_50_megasamples_fits_in_500_mb(tmp_path, scope_capture, name):
    WRITERS[name](tmp_path / name, scope_capture, SCOPE_RATE_HZ)
    result, peak_mb = diagnose(tmp_path / name, **options_for(name, SCOPE_RATE_HZ))
    (tmp_path / name).unlink()
    assert result["verdict"] == "particle"
    assert peak_mb < 500


@pytest.mark.slow
def test_an_hour_of_wav_takes_no_more_memory_than_a_minute(tmp_path):
    codes = simulated("particle", 10).astype(np.int16)
    peaks_mb = []
    for minutes in (1, 60):
        path = tmp_path / f"{minutes}.wav"
        with soundfile.SoundFile(path, "w", RATE_HZ, 1) as sound:
            for _ in range(6 * minutes):
                sound.write(codes)
        result, peak_mb = diagnose(path)
        path.unlink()
        assert result["verdict"] == "particle"
        peaks_mb.append(peak_mb)
    assert peaks_mb[1] < peaks_mb[0] + 10
