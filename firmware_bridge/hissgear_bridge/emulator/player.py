"""Plays an emulated board to whoever connects, in a thread of its own."""

import itertools
import tempfile
import threading
import time
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from numpy.typing import ArrayLike

from hissgear_bridge.decoder import Decoder
from hissgear_bridge.emulator.board import Board
from hissgear_bridge.emulator.damage import SILENCE_S, UNPLUGGED_S
from hissgear_bridge.emulator.ports import (
    HAS_PSEUDO_TERMINALS,
    LoopbackSocket,
    Port,
    PseudoTerminal,
)
from hissgear_bridge.emulator.tracks import Track
from hissgear_bridge.faults import Fault
from hissgear_bridge.protocol import Start

BURST_S = 0.02
POLL_S = 0.02
START_WAIT_S = 1.0
"""A reader empties the port as it opens it, so playing waits this long for its `Start`."""
CATCH_UP_S = 0.5


class Emulator:
    """Joins its signals and plays them in a loop, from sample 0 for each reader.

    Samples arrive exactly as given, unless `bits` asks for an ADC's rounding. None is lost to a
    slow reader, unless `can_wait` is false. `faults` are injected in turn, one for each
    `fault_every_s` of signal. `rate_hz` is that of the signals that are not Tracks.
    """

    def __init__(
        self,
        signals: Sequence[Track | ArrayLike],
        rate_hz: float = 250_000,
        *,
        speed: float = 1.0,
        block_samples: int = 2048,
        bits: int | None = None,
        mains_hz: float | None = None,
        can_wait: bool = True,
        faults: Sequence[Fault] = (),
        fault_every_s: float = 3.0,
        link: Path | None = None,
        use_socket: bool = False,
    ) -> None:
        if not len(signals) or not speed > 0 or block_samples < 1 or bits not in (None, 12, 16):
            raise ValueError(
                "it needs a signal, a positive speed and block size, and 12 or 16 bits"
            )
        self.board = Board(
            [s if isinstance(s, Track) else Track.from_samples(s, rate_hz) for s in signals],
            block_samples=block_samples,
            burst_s=min(BURST_S * speed, 1.0),
            bits=bits,
            mains_hz=mains_hz,
            can_wait=can_wait,
        )
        self.injected: Counter[Fault] = Counter()
        self._speed = speed
        self._faults = faults
        self._planned_faults = itertools.cycle(faults)
        self._requested_faults: deque[Fault] = deque()
        self._fault_every_s = fault_every_s
        self._since_fault_s = 0.0
        self._link = link
        self._use_socket = use_socket or not HAS_PSEUDO_TERMINALS
        self._commands = Decoder()
        self._stopping = threading.Event()
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="hissgear-emulator", daemon=True)

    @property
    def port(self) -> str:
        return self._port.name

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            link = self._link
            if link is None and Fault.UNPLUG in self._faults:
                link = Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / "board"
            self._port: Port = LoopbackSocket() if self._use_socket else PseudoTerminal(link)
            self._port.plug_in()
            cleanup.callback(self._port.unplug)
            self._cleanup = cleanup.pop_all()
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._thread.join()
        self._cleanup.close()
        if self._failure:
            raise self._failure

    def inject(self, fault: Fault) -> None:
        """From any thread. Only a socket or a `link` keeps its name through an unplug."""
        self._requested_faults.append(fault)

    @property
    def is_playing(self) -> bool:
        """False once a track has failed. Leaving the `with` block then raises its error."""
        return self._thread.is_alive()

    def _run(self) -> None:
        try:
            while not self._stopping.wait(POLL_S):
                self._serve_one_reader()
        except Exception as error:
            self._failure = error

    def _serve_one_reader(self) -> None:
        try:
            is_started = self._has_start_command()
        except OSError:
            return
        try:
            deadline_s = time.monotonic() + START_WAIT_S
            while not is_started and time.monotonic() < deadline_s:
                is_started = self._stopping.wait(POLL_S) or self._has_start_command()
            while not self._play():
                pass
        except OSError:
            self._port.forget_reader()
        else:
            self._port.unplug()
            if not self._stopping.wait(UNPLUGGED_S):
                self._port.plug_in()

    def _has_start_command(self) -> bool:
        received = self._port.receive()
        return any(isinstance(message, Start) for message in self._commands.feed(received))

    def _play(self) -> bool:
        """One stream. True when the cable is to be pulled, false when the reader starts anew."""
        self.board.start()
        due_s = hello_due_s = time.monotonic()
        while not self._stopping.is_set() and (fault := self._next_fault()) != Fault.UNPLUG:
            if due_s >= hello_due_s:
                self.board.repeat_hello()
                hello_due_s = due_s + 1 - BURST_S
            burst = self.board.next_burst(fault)
            self._since_fault_s += burst.duration_s
            due_s = max(due_s, time.monotonic() - CATCH_UP_S) + burst.duration_s / self._speed
            if fault == Fault.SILENCE:
                due_s = time.monotonic() + SILENCE_S
            if (early_s := due_s - time.monotonic()) > 0:
                self._stopping.wait(early_s)
            if not self._send(memoryview(burst.content)):
                return False
        return True

    def _send(self, content: memoryview) -> bool:
        while not self._has_start_command():
            if not content or self._stopping.is_set():
                return True
            content = content[self._port.send(content, POLL_S) :]
        return False

    def _next_fault(self) -> Fault | None:
        if self._requested_faults:
            fault = self._requested_faults.popleft()
        elif self._faults and self._since_fault_s >= self._fault_every_s:
            fault = next(self._planned_faults)
            self._since_fault_s = 0.0
        else:
            return None
        self.injected[fault] += 1
        return fault
