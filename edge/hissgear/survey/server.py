"""Running the monitor and its page together."""

import logging
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flask import Flask
from waitress import wasyncore
from waitress.server import create_server

from hissgear.errors import HissgearError
from hissgear.installed import ModelInUse
from hissgear.monitor import Event, Monitor, Source
from hissgear.settings import Settings
from hissgear.survey.access import needs_token, page_address, page_token
from hissgear.survey.instrument import Instrument
from hissgear.survey.page import create_app
from hissgear.survey.recorder import Recorder
from hissgear.watchdog import Watchdog

MAX_BODY_BYTES = 64_000
IDLE_CONNECTION_S = 15
HUNG_AFTER_S = 10.0
TICK_S = 0.25


def serve(
    source: Source,
    *,
    data_dir: Path,
    stop: threading.Event,
    on_ready: Callable[[str], None],
    on_event: Callable[[Event], None],
    model_path: Path | None = None,
    settings: Settings | None = None,
    simulated_signal: bool = False,
) -> None:
    """Returns once `stop` is set. `on_ready` is given the page's address, with its token.

    Of the settings it uses host, port (0 picks a free one), mains_hz and max_storage_mb.
    `simulated_signal` marks the page and everything that is saved.
    """
    settings = settings or Settings()
    models = ModelInUse(model_path=model_path, data_dir=data_dir)
    models.current()
    token = page_token(data_dir) if needs_token(settings.host) else None
    with (
        _listen(settings.host, settings.port) as listener,
        Recorder(data_dir, max_storage_mb=settings.max_storage_mb) as recorder,
        Monitor(source, models.current, mains_hz=settings.mains_hz) as monitor,
    ):
        instrument = Instrument(recorder, monitor.health, simulated_signal=simulated_signal)
        app = create_app(
            instrument, host=settings.host, token=token, model_problem=lambda: models.problem
        )
        with _serving(app, listener):
            on_ready(page_address(settings.host, listener.getsockname()[1], token))
            _supervise(monitor, instrument, stop, on_event)


def _supervise(
    monitor: Monitor,
    instrument: Instrument,
    stop: threading.Event,
    on_event: Callable[[Event], None],
) -> None:
    """Feeds the watchdog while the monitor turns, and raises whatever ends the monitor."""

    def diagnose() -> None:
        for update in monitor.updates():
            for event in [update] if isinstance(update, Event) else instrument.hear(update):
                on_event(event)

    watchdog = Watchdog()
    watchdog.ready()
    with ThreadPoolExecutor(1, "hissgear-monitor") as pool:
        diagnosing = pool.submit(diagnose)
        try:
            # When an input merely ends, the page stays up, to show what was saved.
            while not stop.is_set() and not (diagnosing.done() and diagnosing.exception()):
                if time.monotonic() - monitor.last_beat_s < HUNG_AFTER_S:
                    watchdog.feed()
                time.sleep(TICK_S)  # not stop.wait: a signal handler may need the event's lock
        finally:
            monitor.stop()
            wait([diagnosing])
            instrument.finish_saving()
        diagnosing.result()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise HissgearError(
            f"cannot serve the page on {host}, port {port}: {error.strerror}.\n"
            "Stop the program that uses it, or give another --port or --host."
        ) from error


@contextmanager
def _serving(app: Flask, listener: socket.socket) -> Iterator[None]:
    """Waitress buffers each answer, so a slow browser holds a socket and never a thread."""
    logging.getLogger("waitress").setLevel(logging.ERROR)
    channels: dict[int, Any] = {}
    server: Any = create_server(
        app,
        map=channels,
        sockets=[listener],
        max_request_body_size=MAX_BODY_BYTES,
        channel_timeout=IDLE_CONNECTION_S,
        cleanup_interval=IDLE_CONNECTION_S // 3,
        outbuf_overflow=2**25,  # beyond this it spools to a disk, which may be full
    )
    thread = threading.Thread(target=server.run, name="hissgear-page", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        thread.join(timeout=5.0)
