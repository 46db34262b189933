"""The store, the page and the report, with a million windows and 600 measurements of 200 points.

The store takes about 1.5 GB of the temporary folder. Its files are in the system's cache.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from hissgear.survey import instrument, measurements
from hissgear.survey.database import connect_creating, database_path, transaction
from hissgear.survey.points import Point
from hissgear.survey.recorder import Recorder
from hissgear_trainer.simulator import LABELS, draw_site, record
from tests.edge.survey.rig import Bench
from tests.edge.survey.signals import in_sequence, windows_of

RATE_HZ = 250_000
POINTS, SURVEYS = 200, 3
REPEATS = 3


def simulated_windows():
    rng = np.random.default_rng(3)
    site = draw_site(rng, rate_hz=RATE_HZ, mains_hz=50)
    return {
        label: windows_of(record(site, label, rng, duration_s=15), rate_hz=RATE_HZ)
        for label in LABELS
    }


def add_measurements(db, data_dir, originals):
    patterns = [measurements.stored_pattern(db, original.id) for original in originals]
    for index in range(POINTS * SURVEYS - len(originals)):
        place, kind = index % POINTS, index % len(originals)
        point = Point("North", f"Bay {place // 12}", "ABC"[place % 3], f"Flange {place // 3 % 4}")
        copy = replace(originals[kind], point=point)
        window_ids = range(1000 + index * 30, 1030 + index * 30)
        measurements.save(
            db, data_dir, copy, pattern=patterns[kind], runs=[], window_ids=window_ids
        )


def add_windows(db, count):
    """Copies of the real rows, half a second apart."""
    real = db.execute("SELECT max(id) FROM windows").fetchone()[0]
    for start in range(real + 1, count + 1, 20_000):
        ids = (
            f"WITH RECURSIVE ids(n) AS (SELECT {start} UNION ALL"
            f" SELECT n + 1 FROM ids WHERE n < {min(count, start + 19_999)})"
        )
        with transaction(db, durable=False):
            db.execute(
                f"{ids} INSERT INTO windows SELECT n, strftime('%Y-%m-%dT%H:%M:%fZ', '2026-01-01',"
                f" (n / 2.0) || ' seconds'), model_id, verdict, NULL"
                f" FROM ids JOIN windows ON id = n % {real} + 1"
            )
            db.execute(
                f"{ids} INSERT INTO results SELECT n, json"
                f" FROM ids JOIN results ON window_id = n % {real} + 1"
            )


def cpu_s():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def show(name, job, *, per=1):
    timings_s = []
    for _ in range(REPEATS):
        started_s = cpu_s()
        job()
        timings_s.append((cpu_s() - started_s) / per)
    print(f"{name:<64}{statistics.median(timings_s) * 1e3:>10.2f} ms", flush=True)


def time_commands(data_dir):
    for words in (
        "history",
        "history --verdict particle",
        "history --verdict none-such --json",
        "history --point 7 --json",
        "history --since 2026-01-03 --until 2026-01-03T00:10 --json",
        "history --json",
        "report --out survey.html",
        "report --out survey.html --since 2026-01-03",
        "report --out survey.csv",
    ):
        command = [sys.executable, "-m", "hissgear", *words.split(), "--data-dir", data_dir]
        quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": data_dir}
        show(words, lambda c=command, q=quietly: subprocess.run(c, check=True, **q))
    print(f"The report is {(data_dir / 'survey.html').stat().st_size / 1e6:.1f} MB.")


def time_page(bench, windows):
    def redraw():
        time.sleep(0.5)
        bench.play(windows, 1)
        bench.live()

    bench.play(windows)
    show("page: one window stored, and the live view redrawn", redraw)
    for address in ("/", "/points", "/measurements/600", "/measurements/2/audio", "/report"):
        show(f"page: {address}", lambda address=address: bench.client.get(address).close())
    results, recorder = in_sequence(windows, 1000), bench.instrument.recorder
    show("storing one window", lambda: [*map(recorder.record, results)], per=len(results))


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--windows", type=int, default=1_000_000)
    count = parser.parse_args(arguments).windows
    instrument.STALE_AFTER_S = instrument.ABANDON_AFTER_S = float("inf")
    windows = simulated_windows()
    with tempfile.TemporaryDirectory() as folder, Recorder(data_dir := Path(folder)) as recorder:
        bench = Bench(recorder)
        bench.background(windows["normal"])
        originals = [bench.measure(windows[label], "South", bay=label) for label in LABELS]
        with closing(connect_creating(data_dir)) as db:
            add_windows(db, count)
            add_measurements(db, data_dir, originals)
        size_mb = database_path(data_dir).stat().st_size / 1e6
        print(f"{count:,} windows, {size_mb:,.0f} MB. Median CPU time of {REPEATS}:")
        time_commands(data_dir)
        time_page(bench, windows["floating"])


if __name__ == "__main__":
    main(sys.argv[1:])
