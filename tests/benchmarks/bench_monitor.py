"""What a live stream costs: decoding, the whole monitor with its store, and peak memory (Linux)."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from hissgear_bridge.emulator import Emulator, Track
from hissgear_bridge.emulator.board import Board
from hissgear_bridge.receiver import Receiver
from hissgear_bridge.stream import READ_S

RATE_HZ = 250_000
WARM_UP_WINDOWS = 10
TIMED_WINDOWS = 42


def board_signal(labels=None):
    """A few seconds of each simulated class, as the codes of a 12-bit ADC."""
    from hissgear_trainer.simulator import LABELS, draw_site, record

    rng = np.random.default_rng(9)
    site = draw_site(rng, rate_hz=RATE_HZ, mains_hz=50)
    parts = [record(site, label, rng, duration_s=3) for label in labels or LABELS]
    return np.concatenate([np.rint(part / np.abs(part).max() * 1800) / 2048 for part in parts])


def decoding_share(signal):
    board = Board([Track.from_samples(signal, RATE_HZ)], bits=12, mains_hz=50, burst_s=READ_S)
    bursts = [board.next_burst() for _ in range(300)]
    timings_s = []
    for _ in range(9):
        receiver, started_s = Receiver(), time.process_time()
        for burst in bursts:
            receiver.feed(burst.content)
        timings_s.append(time.process_time() - started_s)
    return statistics.median(timings_s) / sum(burst.duration_s for burst in bursts)


def cpu_s(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def peak_mb(pid):
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    return int(status["VmHWM"].split()[0]) * 1024 / 1e6


def monitor_cost(signal):
    """Share of a core and peak memory of the real command, in real time, on a pseudo-terminal."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Emulator([signal], RATE_HZ, bits=12, mains_hz=50, can_wait=False) as emulator,
        subprocess.Popen(
            [
                sys.executable,
                "-m",
                "hissgear",
                "monitor",
                emulator.port,
                "--json",
                "--data-dir",
                folder,
            ],
            stdout=subprocess.PIPE,
            env=os.environ | {"HISSGEAR_HOME": folder},
        ) as monitor,
    ):
        try:
            windows = (line for line in map(json.loads, monitor.stdout) if "verdict" in line)
            for _ in range(WARM_UP_WINDOWS):
                next(windows)
            started_s = cpu_s(monitor.pid)
            heard_s = sum(next(windows)["samples"] for _ in range(TIMED_WINDOWS)) / RATE_HZ
            return (cpu_s(monitor.pid) - started_s) / heard_s, peak_mb(monitor.pid)
        finally:
            monitor.terminate()


def main():
    signal = board_signal()
    print(f"Decoding 250 kS/s: {decoding_share(signal):.2%} of a core (aim: under 1%)", flush=True)
    print("monitor with the store on (aims: under 2% of a core, under 80 MB at its peak)")
    for name, played in (
        ("one steady defect", board_signal(["floating"])),
        ("a new defect, alarm and clip every 3 s", signal),
    ):
        share, memory_mb = monitor_cost(played)
        print(f"  {name}: {share:.2%} of a core, {memory_mb:.1f} MB", flush=True)


if __name__ == "__main__":
    main()
