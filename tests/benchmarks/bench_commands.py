"""Whole commands on small and large simulated inputs: wall time, CPU time and peak memory.

`train` stands beside the library baseline's training: its features, then a grouped grid search.
"""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hissgear_trainer.training.selection import COSTS, FOLD_COUNT, GAMMAS
from tests.benchmarks.baseline import WINDOW_S, Baseline
from tests.signals import ringing

# A child inherits its parent's peak memory, so a small process in between does the measuring.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)
"""


def timed(title, *arguments):
    command = [
        sys.executable,
        "-c",
        MEASURE,
        sys.executable,
        "-m",
        "hissgear",
        *map(str, arguments),
    ]
    start_s = time.perf_counter()
    cpu_s, peak_mb = map(float, subprocess.check_output(command).split())
    wall_s = time.perf_counter() - start_s
    print(f"| {title} | {wall_s:.1f} s | {cpu_s:.1f} s | {peak_mb:.0f} MB |", flush=True)


def train_baseline(folder, rate_hz):
    start_s, start_cpu_s = time.perf_counter(), time.process_time()
    baseline, size = Baseline(rate_hz), round(WINDOW_S * rate_hz)
    rows = [
        (baseline.features(window), entry["label"], entry["group"])
        for entry in csv.DictReader((folder / "manifest.csv").read_text().splitlines())
        for window in soundfile.read(folder / entry["path"], dtype="float32")[0].reshape(-1, size)
    ]
    features, labels, groups = map(np.array, zip(*rows, strict=True))
    grid = {"svc__C": COSTS, "svc__gamma": np.array(GAMMAS) / features.shape[1]}
    search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, cv=GroupKFold(FOLD_COUNT))
    outer = GroupKFold(len(set(groups)))
    cross_val_score(search, features, labels, groups=groups, cv=outer, params={"groups": groups})
    search.fit(features, labels, groups=groups)
    wall_s, cpu_s = time.perf_counter() - start_s, time.process_time() - start_cpu_s
    print(f"| Library baseline, same data and nested folds | {wall_s:.1f} s | {cpu_s:.1f} s | |")


def write_many(folder, *, recordings, classes):
    """Short recordings of knocks, at a rate and a pitch that depend on the class."""
    rng = np.random.default_rng(0)
    for number in range(recordings):
        label = number % classes
        times_s = np.arange(0, 0.25, 1 / (40 + 15 * label)) + rng.uniform(0, 0.003)
        sensor_hz = rng.normal(25e3 + 700 * label, 1000)
        samples = ringing(times_s, 0.1, 0.25, rate_hz=96_000, sensor_hz=sensor_hz, seed=number)
        (folder / f"class{label}").mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / f"class{label}" / f"{number}.wav", samples, 96_000)


def usual(scratch):
    data, out = scratch / "usual", scratch / "usual.onnx"
    timed("`demo`", "demo", "--out", scratch / "demo")
    timed("`simulate`: 336 recordings of 2 s", "simulate", data, "--rate", 250_000)
    for recipe in ("spectrum", "voiceprint", "field"):
        options = ("--out", out, "--recipe", recipe, "--no-report")
        timed(f"`train --recipe {recipe}` on those", "train", data, *options)
    timed("`train` again, features cached", "train", data, *options)
    timed("`train` again, with its report", "train", data, "--out", out)
    train_baseline(data, 250_000)
    timed("`evaluate` on those", "evaluate", data)
    timed("`diagnose` one of them", "diagnose", next(data.glob("*/*.wav")))
    timed("`diagnose` all of them", "diagnose", *data.glob("*/*.wav"))


def large(scratch):
    for recordings in (2000, 20_000):
        data = scratch / str(recordings)
        write_many(data, recordings=recordings, classes=20)
        out = scratch / f"{recordings}.onnx"
        title = f"{recordings:,} recordings of 0.25 s, 20 classes"
        timed(f"`train`: {title}", "train", data, "--out", out, "--no-report")
        timed(
            f"`evaluate` that {out.stat().st_size // 1000} kB model",
            "evaluate",
            data,
            "--model",
            out,
        )


def long(scratch):
    for title, rate_hz, seconds in [("an hour at 250 kS/s", 250_000, 3600), ("50 MS/s", 50e6, 0.5)]:
        piece = ringing(np.arange(0, 0.5, 0.01), 0.3, rate_hz=rate_hz)
        with soundfile.SoundFile(scratch / "long.wav", "w", int(rate_hz), 1) as file:
            for _ in range(round(seconds / 0.5)):
                file.write(piece)
        timed(f"`diagnose` {title}, {seconds:g} s", "diagnose", scratch / "long.wav")


def main():
    parts = {part.__name__: part for part in (usual, large, long)}
    print("| Command | Wall | CPU | Peak memory |\n|---|---|---|---|")
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory() as scratch:
            # One core, so that CPU time and memory are all in one process.
            os.environ.update(HISSGEAR_HOME=str(Path(scratch, "home")), LOKY_MAX_CPU_COUNT="1")
            parts[name](Path(scratch))


if __name__ == "__main__":
    main()
