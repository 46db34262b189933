"""From what a user writes as SOURCE to the device that it means."""

from hissgear_bridge.stream import Source, SourceError

STANDARD_INPUT = "-"


def open_source(
    spec: str,
    *,
    rate_hz: float | None = None,
    channel: str | None = None,
    sample_type: str | None = None,
) -> Source:
    """A serial port or pyserial URL, `auto`, `alsa:NAME`, `iio:NAME` or `-`.

    The device need not be there yet. `rate_hz` is asked of a device, whose own answer wins.
    """
    scheme, _, device = spec.partition(":")
    if not spec or (scheme in ("alsa", "iio") and not device):
        raise SourceError(f"{spec!r} names no device.\n`hissgear check` lists what is attached.")
    if scheme == "alsa":
        from hissgear_bridge.alsa import AlsaSource

        return AlsaSource(device, rate_hz=rate_hz, channel=channel, sample_type=sample_type)
    if scheme == "iio":
        from hissgear_bridge.iio import IioSource

        return IioSource(device, rate_hz=rate_hz, channel=channel)
    if channel not in (None, "1"):
        raise SourceError(f"{spec} carries one channel only.\nLeave out --channel.")
    if spec == STANDARD_INPUT:
        from hissgear_bridge.pipe import PipeSource

        return PipeSource(rate_hz=rate_hz, sample_type=sample_type)
    from hissgear_bridge.serial_link import SerialLink

    return SerialLink(spec, rate_hz=rate_hz)


def attached_sources() -> list[str]:
    """Sensor boards first, then ALSA and IIO devices."""
    from hissgear_bridge.alsa import capture_devices
    from hissgear_bridge.boards import usb_ports
    from hissgear_bridge.iio_sysfs import buffered_devices

    iio_names = [device.names for device in buffered_devices()]
    given = [names[0] for names in iio_names]
    return [
        *(port.device for port in usb_ports() if port.is_board),
        *(f"alsa:{name}" for name in capture_devices()),
        *(f"iio:{names[0] if given.count(names[0]) == 1 else names[-1]}" for names in iio_names),
    ]
