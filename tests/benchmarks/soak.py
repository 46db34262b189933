"""A day of signal through the monitor and the stock model, as fast as they go: `make soak`.

The emulator runs in another process, as a 12-bit board on a loopback socket, and keeps its own
account of what it sent and lost. The exit status is 1 unless the monitor's account agrees.
"""

import argparse
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from tqdm import tqdm

from hissgear import load_model
from hissgear.monitor import Event, Monitor, open_source
from hissgear_bridge.emulator import Emulator, Fault
from hissgear_bridge.emulator.damage import SIGNAL_FAULTS
from hissgear_bridge.protocol import COUNTER_MODULUS
from tests.benchmarks.bench_monitor import RATE_HZ, board_signal

WRAP_START = COUNTER_MODULUS - RATE_HZ // 2
GAP_EVENTS = {"connected", "board_reset", "lost_frames", "overrun", "rate_change"}
FAULT_LEVELS = (0, 0.25, 2047 / 2048, -1)
"""Flat, stuck, and the two rails."""
WARM_UP_WINDOWS = 100
MAX_GROWTH_MB = 5


def plan(fault_count, unplug_count):
    """Each step down in rate is ended by the next fault, an unplug. The last is one too."""
    kinds = [fault for fault in Fault if fault != Fault.UNPLUG]
    faults = [kinds[number % len(kinds)] for number in range(fault_count)]
    groups = [[fault, Fault.UNPLUG] if fault == Fault.RATE else [fault] for fault in faults]
    groups += [[Fault.UNPLUG]] * (unplug_count - faults.count(Fault.RATE) - 1)
    random.Random(0).shuffle(groups)
    return [fault for group in groups for fault in group] + [Fault.UNPLUG]


class OnceThrough(Emulator):
    def _next_fault(self):
        fault = super()._next_fault()
        if self.injected.total() == len(self._faults):
            self._stopping.set()
        return fault


def play(faults, hours, signal_path, pipe):
    # Made here and passed by file: freeing a large block changes how the heap grows afterwards.
    signal = board_signal().astype(np.float32)
    np.save(signal_path, np.concatenate([signal, signal[:RATE_HZ]]))
    every_s = 3600 * hours / (len(faults) - faults.count(Fault.RATE))
    settings = {"speed": 1e9, "bits": 12, "mains_hz": 50, "use_socket": True}
    with OnceThrough(
        [signal], RATE_HZ, faults=faults, fault_every_s=every_s, **settings
    ) as emulator:
        pipe.send(emulator.port)
        while emulator.is_playing:
            time.sleep(1)
    pipe.send((emulator.board.sent_samples, emulator.board.lost_samples))


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


class Audit:
    def __init__(self, looped):
        """`looped` is the signal and its first second again."""
        self.counts = Counter()
        self.memory_mb = []
        self._period = len(looped) - RATE_HZ
        self._looped = looped
        self._next_sample = None
        self._expects_gap = False

    def growth_mb(self):
        return max(self.memory_mb) - self.memory_mb[0]

    def event(self, event):
        self.counts[event.kind] += 1
        self._expects_gap |= event.kind in GAP_EVENTS

    def window(self, result):
        is_gap = result.after_gap or result.start_sample != self._next_sample
        self.counts["unexplained gaps"] += is_gap != self._expects_gap
        self._next_sample, self._expects_gap = result.start_sample + len(result.samples), False
        self.counts["judged samples"] += len(result.samples)
        self.counts["windows"] += 1
        if self.counts["windows"] % WARM_UP_WINDOWS == 0:
            self.memory_mb.append(resident_mb())
        if result.rate_hz == RATE_HZ:
            self._compare(result)

    def _compare(self, result):
        position = result.start_sample - WRAP_START * (result.start_sample >= WRAP_START)
        expected = self._looped[position % self._period :][: len(result.samples)]
        is_altered = result.samples != expected
        altered_count = np.count_nonzero(is_altered)
        if altered_count:
            for level in FAULT_LEVELS:
                is_altered &= result.samples != level
            self.counts["wrong windows"] += is_altered.any()
        if altered_count > len(expected) // 3:
            self.counts["spoilt windows"] += 1
            self.counts["spoilt but judged"] += result.diagnosis.verdict != "bad_signal"


def watch(port, audit, unplug_count, hours):
    model = load_model()
    with (
        Monitor(open_source(port), lambda: model) as monitor,
        tqdm(
            total=round(3600 * hours),
            unit="s",
            mininterval=5,
            bar_format="{l_bar} {elapsed}{postfix}",
        ) as bar,
    ):
        for update in monitor.updates():
            if isinstance(update, Event):
                audit.event(update)
            else:
                audit.window(update)
                bar.update(min(len(update.samples) / RATE_HZ, bar.total - bar.n))
            if isinstance(update, Event) and audit.memory_mb:
                bar.set_postfix_str(f"memory +{audit.growth_mb():.1f} MB", refresh=False)
            if audit.counts["disconnected"] == unplug_count:
                break
        return monitor.health(), model.window_samples(RATE_HZ)


def verdicts(audit, health, window_samples, faults, sent_samples, lost_samples):
    counts, injected = audit.counts, Counter(faults)
    damaged = injected[Fault.CORRUPT] + injected[Fault.TRUNCATE]
    accounted = counts["judged samples"] + health.discarded_samples + health.dropped_samples
    growth_mb = audit.growth_mb()
    expected_events = {
        "corruption": damaged + injected[Fault.GARBAGE],
        "lost_frames": damaged + injected[Fault.DROP] + injected[Fault.SILENCE],
        "overrun": injected[Fault.OVERRUN],
        "board_reset": injected[Fault.RESET] + injected[Fault.WRAP],
        "counter_wrap": injected[Fault.WRAP],
        "rate_change": injected[Fault.RATE],
        "connected": injected[Fault.UNPLUG],
    }
    exact = {
        "samples received": (health.received_samples, sent_samples),
        "samples lost": (health.lost_samples, lost_samples),
        **{f"{kind} events": (counts[kind], count) for kind, count in expected_events.items()},
        **{n: (counts[n], 0) for n in ("unexplained gaps", "wrong windows", "spoilt but judged")},
    }
    for name, (found, expected) in exact.items():
        yield f"{name}: {found:,}, expected {expected:,}", found == expected
    left = health.received_samples - accounted
    yield f"samples in the last, unfinished window: {left:,}", 0 <= left < window_samples
    yield f"silent events: {counts['silent']}", counts["silent"] >= injected[Fault.SILENCE]
    signal_faults = sum(injected[fault] for fault in SIGNAL_FAULTS)
    yield f"spoilt windows: {counts['spoilt windows']}", counts["spoilt windows"] >= signal_faults
    yield f"memory grew {growth_mb:.1f} MB from {audit.memory_mb[0]:.1f}", growth_mb < MAX_GROWTH_MB


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--unplugs", type=int, default=100)
    options = parser.parse_args()
    faults = plan(options.faults, options.unplugs)
    near, far = multiprocessing.Pipe()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "signal.npy"
        arguments = (faults, options.hours, path, far)
        multiprocessing.Process(target=play, args=arguments, daemon=True).start()
        port = near.recv()
        audit = Audit(np.load(path))
    health, window_samples = watch(port, audit, faults.count(Fault.UNPLUG), options.hours)
    results = list(verdicts(audit, health, window_samples, faults, *near.recv()))
    print(f"{health.windows:,} windows, {len(faults)} faults, {time.process_time():.0f} s of CPU")
    trend_mb = audit.memory_mb[:: max(1, len(audit.memory_mb) // 12)]
    print("Resident MB, start to end:", *(f"{size_mb:.1f}" for size_mb in trend_mb))
    for text, is_met in results:
        print("ok    " if is_met else "FAILED", text)
    sys.exit(not all(is_met for _, is_met in results))


if __name__ == "__main__":
    main()
