"""`hissgear emulate`: play recordings as a sensor board would send them."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hissgear.cli.options import (
    PositiveNumber,
    channel_option,
    json_option,
    note,
    print_json,
    rate_option,
    sample_type_option,
)
from hissgear.cli.source import stop_on_signals
from hissgear.errors import RecordingError
from hissgear_bridge.faults import Fault

if TYPE_CHECKING:
    from hissgear_bridge.emulator import Track


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--speed", type=PositiveNumber(), default=1.0, metavar="FACTOR", help="Times real time."
)
@rate_option
@channel_option
@sample_type_option
@click.option(
    "--mains",
    "mains_hz",
    type=click.Choice([50, 60]),
    help="Also send zero crossings at this frequency, as a board with a sync input does.",
)
@click.option(
    "--block-size",
    "block_samples",
    type=click.IntRange(min=1),
    default=2048,
    metavar="SAMPLES",
    help="Most samples in one frame.",
)
@click.option(
    "--bits",
    type=click.Choice([12, 16]),
    help="Round as an ADC would. By default every sample arrives exactly.",
)
@click.option(
    "--fault",
    "faults",
    type=click.Choice(Fault, case_sensitive=False),
    multiple=True,
    metavar="KIND",
    help=f"Inject a fault again and again; several take turns. {', '.join(Fault)}.",
)
@click.option(
    "--fault-every",
    "fault_every_s",
    type=PositiveNumber(),
    default=3.0,
    show_default=True,
    metavar="SECONDS",
    help="Signal between two faults.",
)
@click.option(
    "--wait/--no-wait",
    "can_wait",
    default=True,
    help="Wait for a slow monitor (the default), or let it drop samples as with a real board.",
)
@click.option(
    "--link", type=click.Path(path_type=Path), help="Make this path a link to the pseudo-terminal."
)
@click.option("--socket", "use_socket", is_flag=True, help="Use a loopback socket as the port.")
@json_option
def command(
    files: tuple[Path, ...],
    rate_hz: float | None,
    channel: str | None,
    sample_type: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Be a sensor board: print a port, then play FILES on it in a loop."""
    from hissgear_bridge.emulator import Emulator

    tracks = []
    for path in files:
        try:
            tracks.append(_track(path, rate_hz=rate_hz, channel=channel, sample_type=sample_type))
        except RecordingError as error:
            note(f"error: {error}")
    if tracks:
        stop_requests: list[bool] = []
        with (
            stop_on_signals(lambda: stop_requests.append(True)),
            Emulator(tracks, **settings) as board,
        ):
            if as_json:
                print_json({"port": board.port})
            else:
                click.echo(board.port)
            note(f"Playing until Ctrl-C. In another terminal, run: hissgear monitor {board.port}")
            while board.is_playing and not stop_requests:
                time.sleep(0.1)
    if len(tracks) < len(files):
        raise click.exceptions.Exit(1)


def _track(path: Path, **reading: Any) -> "Track":
    from hissgear.recordings import open_recording
    from hissgear.units import hertz
    from hissgear_bridge.emulator import Track
    from hissgear_bridge.protocol import RATE_RANGE_HZ

    recording = open_recording(path, **reading)
    rate_hz = recording.require_rate_hz()
    if not RATE_RANGE_HZ[0] <= rate_hz <= RATE_RANGE_HZ[1]:
        raise RecordingError(
            f"{path} is sampled at {hertz(rate_hz)}, as no board is.\nCheck --rate."
        )
    for line in recording.notes:
        note(line)
    segments = range(len(recording.segment_lengths))
    return Track(
        lambda size: (block for segment in segments for block in recording.blocks(segment, size)),
        rate_hz,
        recording.unit or "",
    )
