"""What the commands that run until they are stopped have in common."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hissgear.cli.options import channel_option, mains_option, rate_option, sample_type_option


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    """--rate, --channel, --sample-type and --mains."""
    for option in (mains_option, sample_type_option, channel_option, rate_option):
        command = option(command)
    return command


@contextmanager
def stop_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C and SIGTERM call `stop`, which must take no lock. A second one ends the process."""

    def handle(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop()

    previous = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
