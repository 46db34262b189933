"""The parsers that are our own, with a few good files for each to start from."""

import contextlib
from pathlib import Path

import numpy as np

from hissgear.errors import HissgearError
from hissgear.recordings import open_recording
from hissgear_trainer.datasets import load_dataset
from tests.edge.recordings import writers
from tests.edge.recordings.tables import LAYOUTS

CODES, RATE_HZ = writers.noise(48), 250e3
MANIFESTS = [
    "path,label,group,rate_hz,channel,mains_hz,sample_type,simulated\na.wav,x,1,2e5,1,50,int16,no\n",
    '\ufeffTitle\r\nPath;Label;Rate (Hz)\r\n;;(Hz)\r\nb\\a.wav;"\'-y";250.000,5\r\n# note\r\n',
]


def _guano(path):
    writers.wav(path, CODES, RATE_HZ)
    writers.add_guano(path, b"GUANO|Version: 1.0\nSamplerate: 384000\nTE: 10")


def _segmented_bin(path):
    values = CODES.astype("<f4")
    writers.bin_file(path, [writers.bin_waveform(values, RATE_HZ, segment=n) for n in (1, 2)])


def _written(*names):
    return [lambda path, name=name: writers.WRITERS[name](path, CODES, RATE_HZ) for name in names]


def _texts(texts):
    return [lambda path, text=text: path.write_bytes(text.encode()) for text in texts]


def _shortened(table):
    return "".join(table.splitlines(keepends=True)[:28]).replace("300", "10")


# The name of the file, and what writes its seeds.
TARGETS = {
    "text": ("a.csv", _texts(map(_shortened, [*LAYOUTS.values(), "1,5\n-0,25\n3\n"]))),
    "manifest": ("manifest.csv", _texts(MANIFESTS)),
    "lecroy": (
        "a.trc",
        [*_written("lecroy.trc"), lambda path: writers.lecroy(path, CODES, RATE_HZ, segments=3)],
    ),
    "keysight": ("a.bin", [*_written("keysight.bin", "rigol.bin"), _segmented_bin]),
    "isf": ("a.isf", _written("tektronix.isf")),
    "riff": ("a.wav", [*_written("rf64.wav"), _guano]),
    "numpy": (
        "a.npy",
        [
            *_written("array.npy"),
            lambda path: np.save(path, np.c_[np.arange(48) / RATE_HZ, CODES]),
            lambda path: np.save(path, np.rec.fromarrays([np.arange(48), CODES], names="t,y")),
        ],
    ),
}


def seeds(target: str, folder: Path) -> list[bytes]:
    name, seed_writers = TARGETS[target]
    contents = []
    for write in seed_writers:
        write(folder / name)
        contents.append((folder / name).read_bytes())
    return contents


def read(target: str, folder: Path, content: bytes) -> None:
    """Whatever the bytes, the outcome is a HissgearError or as many samples as were promised."""
    path = folder / TARGETS[target][0]
    path.write_bytes(content)
    with contextlib.suppress(HissgearError):
        if target == "manifest":
            assert all(entry.label.strip() for entry in load_dataset([path]).entries)
            return
        last_channel = open_recording(path).channels[-1]
        recording = open_recording(path, channel=last_channel)
        for segment, length in enumerate(recording.segment_lengths[:20]):
            assert sum(map(len, recording.blocks(segment, 4096))) == length
