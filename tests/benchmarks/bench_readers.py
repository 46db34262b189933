"""CPU time to open and read a small and a large file of each format, beside a library's reader."""

import tempfile
import time
from functools import partial
from pathlib import Path

import h5py
import nptdms
import numpy as np
import RigolWFM
import scipy.io
import soundfile

from hissgear.recordings import open_recording
from tests.edge.recordings.writers import WRITERS, noise, options_for

RATE_HZ = 250_000
BLOCK_SAMPLES = 125_000
# Samples in the file, and the runs of which the fastest counts.
SIZES = {10_000: 15, 5_000_000: 2}


def read(path):
    recording = open_recording(path, **options_for(path.name, RATE_HZ))
    for _ in recording.blocks(0, BLOCK_SAMPLES):
        pass


def read_hdf5(path):
    with h5py.File(path) as file:
        return file["x"][()]


def library_reader(name):
    """The usual call for the whole file, told what it holds."""
    by_suffix = {
        ".wav": partial(soundfile.read, dtype="float32"),
        ".flac": partial(soundfile.read, dtype="float32"),
        ".npy": np.load,
        ".npz": lambda path: np.load(path)["signal"],
        ".raw": partial(np.fromfile, dtype="<f4"),
        ".csv": partial(np.loadtxt, delimiter=",", skiprows=1),
        ".mat": read_hdf5 if name == "v73.mat" else scipy.io.loadmat,
        ".tdms": nptdms.TdmsFile.read,
    }
    return by_suffix.get(Path(name).suffix, lambda path: RigolWFM.Wfm.from_file(str(path)))


def cpu_ms(reader, path):
    start = time.process_time()
    reader(path)
    return 1e3 * (time.process_time() - start)


def main():
    headings = [f"{count:,} samples: {who}" for count in SIZES for who in ("hissgear", "library")]
    print("| File |", " | ".join(headings), "|\n|---" + "|--:" * len(headings) + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name, write in WRITERS.items():
            path, cells = Path(folder, name), []
            for count, runs in SIZES.items():
                write(path, noise(count), RATE_HZ)
                pairs = [
                    (cpu_ms(read, path), cpu_ms(library_reader(name), path)) for _ in range(runs)
                ]
                cells += [f"{ms:.{2 if ms < 10 else 0}f} ms" for ms in np.min(pairs, axis=0)]
            path.unlink()
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
