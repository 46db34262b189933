"""The capture calls of the ALSA library, as declared in its pcm.h.

No Python binding suits a unit: pyalsaaudio must be compiled, sounddevice needs PortAudio, and
miniaudio hides overruns and resamples unasked.
"""

import ctypes
import errno
import os
from ctypes import byref, c_char_p, c_int, c_long, c_uint, c_ulong, c_void_p
from functools import cache

STREAM_CAPTURE = 1
ACCESS_RW_INTERLEAVED = 3
NONBLOCK = 0x1
NO_AUTO_RESAMPLE = 0x10000

# The library prints its complaints on standard error; the error codes say the same.
_QUIET = ctypes.CFUNCTYPE(None, c_char_p, c_int, c_char_p, c_int, c_char_p)(lambda *_: None)


@cache
def load() -> ctypes.CDLL:
    """Raises OSError where ALSA is not installed."""
    library = ctypes.CDLL("libasound.so.2")
    library.snd_pcm_readi.restype = c_long
    library.snd_lib_error_set_handler(_QUIET)
    return library


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(-result, os.strerror(-result))
    return result


class Capture:
    """A capture device. Every method raises OSError; an overrun is a BrokenPipeError."""

    def __init__(self, name: str) -> None:
        self._library = load()
        self._pcm, self._settings = c_void_p(), c_void_p()
        self._library.snd_config_update_free_global()  # a card may have come since it was read
        mode = NONBLOCK | NO_AUTO_RESAMPLE
        _checked(
            self._library.snd_pcm_open(byref(self._pcm), os.fsencode(name), STREAM_CAPTURE, mode)
        )
        self._library.snd_pcm_hw_params_malloc(byref(self._settings))

    def choose_format(self, names: list[str]) -> str:
        """Starts a new configuration, with the first of these formats that the device has."""
        self._set("any")
        self._set("set_access", ACCESS_RW_INTERLEAVED)
        for name in names:
            code = self._library.snd_pcm_format_value(name.encode())
            if self._library.snd_pcm_hw_params_test_format(self._pcm, self._settings, code) == 0:
                self._set("set_format", code)
                return name
        raise OSError(errno.EINVAL, f"it has none of the formats {', '.join(names)}")

    def choose_channels(self, wanted: int) -> int:
        count = c_uint(wanted)
        self._set("set_channels_near", byref(count))
        return count.value

    def choose_near(self, setting: str, wanted: int) -> int:
        """`setting` is rate (Hz), buffer_time or period_time (microseconds)."""
        value = c_uint(wanted)
        self._set(f"set_{setting}_near", byref(value), None)
        return value.value

    def apply(self) -> int:
        """Returns how many bits of a sample are significant."""
        _checked(self._library.snd_pcm_hw_params(self._pcm, self._settings))
        return _checked(self._library.snd_pcm_hw_params_get_sbits(self._settings))

    def start(self) -> None:
        """Also after an overrun."""
        _checked(self._library.snd_pcm_prepare(self._pcm))
        _checked(self._library.snd_pcm_start(self._pcm))

    def read(self, *, frames: int, frame_bytes: int, timeout_s: float) -> bytes:
        _checked(self._library.snd_pcm_wait(self._pcm, round(timeout_s * 1000)))
        content = ctypes.create_string_buffer(frames * frame_bytes)
        count = self._library.snd_pcm_readi(self._pcm, content, c_ulong(frames))
        return b"" if count == -errno.EAGAIN else content.raw[: _checked(count) * frame_bytes]

    def close(self) -> None:
        self._library.snd_pcm_hw_params_free(self._settings)
        self._library.snd_pcm_close(self._pcm)

    def _set(self, call: str, *values: object) -> None:
        function = getattr(self._library, f"snd_pcm_hw_params_{call}")
        _checked(function(self._pcm, self._settings, *values))
