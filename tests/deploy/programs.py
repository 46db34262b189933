"""Running an installed `hissgear` command."""

import json
import subprocess
from contextlib import contextmanager

TIMEOUT_S = 1500


def json_lines(*command, **options):
    done = subprocess.run(
        [*command, "--json"], capture_output=True, text=True, timeout=TIMEOUT_S, **options
    )
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def monitored(monitor, emulator, files, *options):
    """The windows that the command `monitor` judges while the command `emulator` plays files."""
    with running(emulator, "emulate", *files, "--speed", "50") as board:
        lines = json_lines(monitor, "monitor", board.stdout.readline().strip(), *options)
    return [line for line in lines if "verdict" in line]
