"""The thread that keeps a source open and moves what it gives into the backlog."""

import threading
import time
from dataclasses import replace
from typing import Any

from hissgear.monitor.backlog import Backlog
from hissgear.monitor.results import LinkHealth
from hissgear_bridge.stream import Block, DeviceUnavailableError, Event, Source

FIRST_RETRY_S = 0.1
LONGEST_RETRY_S = 2.0
SILENT_AFTER_S = 2.0
REOPEN_AFTER_S = 10.0


class Reader(threading.Thread):
    def __init__(self, source: Source, backlog: Backlog, stopping: threading.Event) -> None:
        super().__init__(name="hissgear-reader", daemon=True)
        self.health = LinkHealth(source=source.name, problem=f"Waiting for {source.name}.")
        self.failure: Exception | None = None
        self._source = source
        self._backlog = backlog
        self._stopping = stopping
        self._retry_s = FIRST_RETRY_S

    def run(self) -> None:
        try:
            while not self._stopping.is_set():
                self._connect_and_read()
                self._stopping.wait(self._retry_s)
                self._retry_s = min(2 * self._retry_s, LONGEST_RETRY_S)
        except EOFError:
            self._update(connected=False, problem="The input has ended.")
        except Exception as error:  # raised again in the thread that diagnoses
            self.failure = error
        finally:
            self._backlog.close()

    def _connect_and_read(self) -> None:
        is_open = False
        try:
            self._source.open()
            is_open = True
            self._read_while_alive()
        except DeviceUnavailableError as error:
            self._update(disconnects=self.health.disconnects + is_open)
            self._report_problem("disconnected" if is_open else "waiting", str(error))
        finally:
            self._source.close()

    def _read_while_alive(self) -> None:
        heard_s = time.monotonic()
        while not self._stopping.is_set():
            items = self._source.read()
            for item in items:
                self._account_for(item)
                self._backlog.put(item)
            if any(isinstance(item, Block) for item in items):
                heard_s = time.monotonic()
            elif (silent_s := time.monotonic() - heard_s) > SILENT_AFTER_S:
                remedy = self._source.explain_silence()
                self._report_problem("silent", f"No samples from {self._source.name}. {remedy}")
                if silent_s > REOPEN_AFTER_S and self._source.reconnects:
                    return

    def _account_for(self, item: Block | Event) -> None:
        health = self.health
        if isinstance(item, Block):
            self._retry_s = FIRST_RETRY_S
            self._update(
                connected=True,
                problem=None,
                rate_hz=item.rate_hz,
                received_samples=health.received_samples + len(item.samples),
            )
        else:
            self._update(
                device=item.details.get("device", health.device),
                lost_samples=health.lost_samples + item.details.get("lost_samples", 0),
                corrupt_bytes=health.corrupt_bytes + item.details.get("corrupt_bytes", 0),
            )

    def _report_problem(self, kind: str, message: str) -> None:
        """Once, however long it lasts: a unit may wait for weeks."""
        if message != self.health.problem:
            self._update(connected=False, problem=message)
            self._backlog.put(Event(kind, message))

    def _update(self, **changes: Any) -> None:
        # Replaced whole, so that other threads always see a consistent state.
        self.health = replace(self.health, **changes)
