"""`hissgear inspect`: what a file holds, as the other commands will read it."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hissgear.cli import options
from hissgear.errors import RecordingError

if TYPE_CHECKING:
    from hissgear.recordings import Recording

BLOCK_SAMPLES = 1 << 18
FIRST_VALUES = 3


def _shortest(value: Any) -> float | None:
    """A float32 in the fewest digits that name it. JSON has no NaN or infinity."""
    return float(str(value)) if math.isfinite(value) else None


def _describe(recording: "Recording") -> dict[str, Any]:
    import numpy as np

    low, high = np.float32(np.inf), np.float32(-np.inf)
    first: list[float | None] = []
    not_finite = 0
    for segment in range(len(recording.segment_lengths)):
        for block in recording.blocks(segment, BLOCK_SAMPLES):
            first += map(_shortest, block[: FIRST_VALUES - len(first)])
            finite = block[np.isfinite(block)]
            not_finite += len(block) - len(finite)
            low, high = finite.min(initial=low), finite.max(initial=high)
    samples = sum(recording.segment_lengths)
    return {
        "file": str(recording.path),
        "rate_hz": recording.rate_hz,
        "channels": list(recording.channels),
        "channel": recording.channel,
        "samples": samples,
        "segments": len(recording.segment_lengths),
        "duration_s": samples / recording.rate_hz if recording.rate_hz else None,
        "unit": recording.unit,
        "min": _shortest(low),
        "max": _shortest(high),
        "first": first,
        "not_finite": not_finite,
    }


def _show(facts: dict[str, Any]) -> None:
    from hissgear.recordings.refusals import printable
    from hissgear.units import hertz, seconds

    rate_hz, segments = facts["rate_hz"], facts["segments"]
    length = f"{facts['samples']:,}"
    length += f" ({seconds(facts['duration_s'])})" if rate_hz else ""
    length += f" in {segments} separate segments" if segments > 1 else ""
    span = "none" if facts["min"] is None else f"{facts['min']:.6g} to {facts['max']:.6g}"
    span += f" {facts['unit']}" if facts["unit"] else ""
    span += f"; {facts['not_finite']:,} are NaN or infinite" if facts["not_finite"] else ""
    rows = {
        "rate": hertz(rate_hz) if rate_hz else "not stated: give it with --rate",
        "channels": ", ".join(facts["channels"]),
        "channel": facts["channel"],
        "samples": length,
        "values": span,
    }
    click.echo(printable(facts["file"]))
    for name, text in rows.items():
        click.echo(f"  {name:<9} {printable(text)}")


@click.command("inspect")
@click.argument("files", nargs=-1, required=True, type=click.Path(readable=False, path_type=Path))
@options.rate_option
@options.channel_option
@options.sample_type_option
@options.json_option
def command(files: tuple[Path, ...], as_json: bool, **reading: Any) -> None:
    """Show the rate, channels, length and range of recordings."""
    from hissgear.recordings import open_recording

    failed = False
    for path in files:
        try:
            recording = open_recording(path, **reading)
            facts = _describe(recording)
        except RecordingError as error:
            failed = True
            options.file_failed(path, error, as_json=as_json)
            continue
        for line in recording.notes:
            options.note(line)
        (options.print_json if as_json else _show)(facts)
    if failed:
        raise click.exceptions.Exit(1)
