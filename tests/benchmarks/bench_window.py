"""One window from samples to verdict, start-up and memory, each beside the library baseline.

The signals are simulated, and differ from those trained on. Memory is read from Linux's /proc.
"""

import os
import pickle
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from hissgear import load_model
from hissgear_trainer.simulator import LABELS, draw_site, record
from tests.benchmarks.baseline import WINDOW_S, Baseline

UNIT = (250_000, 50)
SIGNALS = (UNIT, (250_000, 60), (96_000, 50), (192_000, 60), (384_000, 50))
ROUNDS = 15
STARTS = 5
MONITORED_WINDOWS = 200
HISSGEAR = (sys.executable, "-m", "hissgear")


def simulated(seed, rate_hz, mains_hz, *, site_count):
    rng = np.random.default_rng(seed)
    sites = [draw_site(rng, rate_hz=rate_hz, mains_hz=mains_hz) for _ in range(site_count)]
    windows = [record(site, label, rng, duration_s=WINDOW_S) for site in sites for label in LABELS]
    return windows, LABELS * site_count


def trained(recipe, data):
    """The model that `train` makes with no options, so validation picks its settings."""
    path = data / f"{recipe}.onnx"
    command = [*HISSGEAR, "train", data, "--recipe", recipe, "--out", path, "--no-report"]
    subprocess.run(command, check=True, capture_output=True)
    return load_model(path)


def median_times_ms(jobs, windows):
    """Jobs take turns, a pass over the windows each, so that all meet the same load."""
    times_ms = {name: [] for name in jobs}
    for _ in range(ROUNDS):
        for name, job in jobs.items():
            for window in windows:
                start_s = time.process_time()
                job(window)
                times_ms[name].append(1e3 * (time.process_time() - start_s))
    return {name: median(each) for name, each in times_ms.items()}


def compare_windows(folder, rate_hz, mains_hz):
    data = folder / f"{rate_hz}-{mains_hz}"
    options = f"--sites 4 --per-class 3 --seconds {WINDOW_S} --rate {rate_hz} --mains {mains_hz}"
    subprocess.run([*HISSGEAR, "simulate", data, *options.split()], check=True, capture_output=True)
    baseline = Baseline(rate_hz, mains_hz).fit(*simulated(1, rate_hz, mains_hz, site_count=12))
    models = {"field": load_model()} | {r: trained(r, data) for r in ("voiceprint", "spectrum")}
    jobs = {name: partial(model.diagnose, rate_hz=rate_hz) for name, model in models.items()}
    windows, _ = simulated(2, rate_hz, mains_hz, site_count=3)
    times_ms = median_times_ms({"baseline": baseline.verdict} | jobs, windows)
    for name, model in models.items():
        job = f"{name}, {rate_hz // 1000} kS/s, {mains_hz} Hz"
        print_row(job, times_ms[name], times_ms["baseline"], "ms", model.recipe.describe())
    return baseline, windows


def feed(stream, windows):
    with suppress(BrokenPipeError):
        for window in cycle(windows):
            stream.write(window.tobytes())


def run_monitor(command, windows):
    """Seconds to the first verdict, and the peak resident megabytes after many."""
    start_s = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    feeder = threading.Thread(target=feed, args=(process.stdin, windows))
    feeder.start()
    with process:
        try:
            verdicts = (line for line in process.stdout if b'"verdict"' in line)
            next(verdicts)
            first_s = time.perf_counter() - start_s
            for _ in range(MONITORED_WINDOWS):
                next(verdicts)
            # getrusage would report this large process's own peak, which a child inherits.
            status = Path(f"/proc/{process.pid}/status").read_text()
        finally:
            process.kill()
            feeder.join()
    return first_s, int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def compare_processes(folder, baseline, windows):
    classifier = folder / "baseline.pickle"
    classifier.write_bytes(pickle.dumps(baseline.classifier))
    rate = str(UNIT[0])
    monitor = [*HISSGEAR, "monitor", "-", "--rate", rate, "--sample-type", "float32", "--json"]
    commands = {
        "baseline": [sys.executable, "-m", "tests.benchmarks.baseline", classifier, rate],
        "field": monitor,
        "voiceprint": [*monitor, "--model", folder / "{}-{}".format(*UNIT) / "voiceprint.onnx"],
    }
    runs = [[run_monitor(command, windows) for command in commands.values()] for _ in range(STARTS)]
    (baseline_s, baseline_mb), *ours = np.median(runs, axis=0)
    for name, (first_s, peak_mb) in zip(list(commands)[1:], ours, strict=True):
        print_row(f"{name}, start to first verdict", first_s, baseline_s, "s", "wall clock")
        print_row(f"{name}, peak memory of monitor", peak_mb, baseline_mb, "MB", "resident")


def print_row(job, ours, theirs, unit, remark):
    figures = f"{ours:8.2f} {unit:2} {theirs:8.2f} {unit:2} {theirs / ours:5.1f}x"
    print(f"{job:36} {figures}  {remark}", flush=True)


def main():
    print(f"{'':36} {'hissgear':>11} {'baseline':>11}  ratio")
    with TemporaryDirectory() as name, threadpool_limits(1):
        folder = Path(name)
        os.environ.update(HISSGEAR_HOME=str(folder / "home"), OPENBLAS_NUM_THREADS="1")
        results = {signal: compare_windows(folder, *signal) for signal in SIGNALS}
        compare_processes(folder, *results[UNIT])


if __name__ == "__main__":
    main()
