"""Windows as audio files, to be labelled and trained on."""

import io
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import soundfile

from hissgear.atomic import write_atomically
from hissgear.monitor.results import WindowResult
from hissgear_bridge.stream import Event

MB = 1_000_000
RESERVE_BYTES = 200 * MB
"""Left free, so that saving never stops the store or the system."""


class WindowSaver:
    """Writes 32-bit float WAV, which holds each sample exactly. It never replaces a file."""

    def __init__(self, folder: Path, *, limit_mb: float) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._limit_mb = limit_mb
        self._used_bytes = sum(path.stat().st_size for path in folder.glob("*.wav"))
        # A unit has no battery clock, so the time alone could repeat.
        self._run = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{os.urandom(2).hex()}"
        self._count = 0
        self._is_failing = False

    def save(self, result: WindowResult) -> list[Event]:
        problem = self._try_saving(result)
        was_failing, self._is_failing = self._is_failing, problem is not None
        if problem is None or was_failing:
            return []
        return [Event("not_saving", f"Windows are no longer saved: {problem}")]

    def _try_saving(self, result: WindowResult) -> str | None:
        content = io.BytesIO()
        soundfile.write(content, result.samples, round(result.rate_hz), "FLOAT", format="WAV")
        size = content.getbuffer().nbytes
        if self._used_bytes + size > self._limit_mb * MB:
            return f"{self._folder} holds {self._limit_mb:g} MB. Raise --save-limit, or empty it."
        try:
            if shutil.disk_usage(self._folder).free < RESERVE_BYTES + size:
                return "the disk is nearly full. Free some space."
            name = f"{self._run}-{self._count:06d}-at{result.start_sample}.wav"
            write_atomically(self._folder / name, content.getvalue())
        except OSError as error:
            return f"{self._folder}: {error.strerror}. Check the disk."
        self._used_bytes += size
        self._count += 1
        return None
