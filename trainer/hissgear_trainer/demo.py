"""The main job on simulated signals: train, export, stream over a serial line, diagnose."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import soundfile

from hissgear.arrays import Samples
from hissgear.diagnosis import Diagnosis
from hissgear.model import Model
from hissgear.monitor import Monitor, WindowResult, open_source
from hissgear.recordings import open_recording
from hissgear.survey.report import write_files_report
from hissgear.survey.tape import gathered
from hissgear_bridge.emulator import Emulator
from hissgear_trainer.simulator import LABELS, draw_site, record
from hissgear_trainer.simulator.writing import Campaign

RATE_HZ = 250_000
TRAINING = Campaign(sites=6, per_class=8, duration_s=1.0, rate_hz=192_000)
UNSEEN_SEED = 2027
UNSEEN_SITES = (1, 2, 3)
SNR_DB = 15.0
PLAYING_SPEED = 40


@dataclass(frozen=True)
class Heard:
    site_number: int
    truth: str
    samples: Samples
    diagnosis: Diagnosis


def unseen_signals(site_number: int, duration_s: float) -> list[Samples]:
    """Each class at a site that no training has heard, starting with `normal`."""
    rng = np.random.default_rng([UNSEEN_SEED, site_number])
    site = draw_site(rng, rate_hz=RATE_HZ, mains_hz=50)
    return [record(site, label, rng, duration_s=duration_s, snr_db=SNR_DB) for label in LABELS]


def stream(model: Model, site_number: int, *, windows_each: int = 6) -> Iterator[Heard]:
    """Play an unseen site through the emulated board into the monitor."""
    signals = unseen_signals(site_number, windows_each * model.recipe.window_s)
    with (
        Emulator(signals, RATE_HZ, speed=PLAYING_SPEED) as board,
        Monitor(open_source(board.port), lambda: model) as monitor,
    ):
        windows = (update for update in monitor.updates() if isinstance(update, WindowResult))
        for truth, samples in zip(LABELS, signals, strict=True):
            yield Heard(site_number, truth, samples, gathered(list(islice(windows, windows_each))))


def write_report(folder: Path, model: Model, heard: list[Heard]) -> Path:
    (folder / "unseen").mkdir(exist_ok=True)
    results = []
    for each in heard:
        path = folder / "unseen" / f"simulated-site{each.site_number}-{each.truth}.wav"
        with path.open("wb") as file:
            soundfile.write(file, each.samples, RATE_HZ, "PCM_16")
        results.append((open_recording(path), each.diagnosis))
    write_files_report(folder / "report.html", model, results)
    return folder / "report.html"
