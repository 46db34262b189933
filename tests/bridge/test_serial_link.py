import errno
import os
import termios
from types import SimpleNamespace

import numpy as np
import pytest
import serial

from hissgear_bridge.decoder import Decoder
from hissgear_bridge.emulator import Emulator
from hissgear_bridge.protocol import Start
from hissgear_bridge.serial_link import SerialLink
from hissgear_bridge.sources import attached_sources, open_source
from hissgear_bridge.stream import DeviceUnavailableError, SourceError
from tests.bridge.listening import joined, opened, read_samples, read_until


@pytest.fixture
def pseudo_terminal():
    near, far = os.openpty()
    yield near, os.ttyname(far)
    os.close(near)
    os.close(far)


@pytest.fixture
def usb(monkeypatch):
    """Sets the attached boards: serial number to port."""

    class Port(SimpleNamespace):
        def __lt__(self, other):
            return self.device < other.device

    def attach(product="hissgear sensor board", **devices):
        ports = [
            Port(device=device, vid=0x2E8A, pid=0x000A, serial_number=number, product=product)
            for number, device in devices.items()
        ]
        monkeypatch.setattr("serial.tools.list_ports.comports", lambda: ports)

    return attach


def level_heard(link):
    with opened(link):
        return joined(read_samples(link, 1))[0]


def test_a_board_is_found_again_under_another_name(usb):
    with Emulator([np.full(99, 1)]) as first, Emulator([np.full(99, 2)]) as second:
        link = SerialLink(first.port)
        usb(mine=first.port)
        assert level_heard(link) == 1
        usb(stranger=first.port)
        with pytest.raises(DeviceUnavailableError, match="Board mine is not plugged in"):
            link.open()
        usb(stranger=first.port, mine=second.port)
        assert level_heard(link) == 2


def test_auto_takes_a_board_and_no_other_pico(usb):
    with Emulator([np.full(99, 1)]) as emulator:
        usb(product="Pico", other=emulator.port)
        assert emulator.port not in attached_sources()
        with pytest.raises(DeviceUnavailableError, match="No sensor board"):
            SerialLink("auto").open()
        usb(mine=emulator.port)
        assert attached_sources()[0] == emulator.port
        assert level_heard(SerialLink("auto")) == 1


def test_the_port_is_opened_exclusively(pseudo_terminal):
    _, name = pseudo_terminal
    with opened(SerialLink(name)), pytest.raises(DeviceUnavailableError, match="in use"):
        SerialLink(name).open()


def test_the_rate_is_asked_of_the_board(pseudo_terminal):
    near, name = pseudo_terminal
    with opened(SerialLink(name, rate_hz=192_000)):
        assert Decoder().feed(os.read(near, 100)) == [Start(192_000)]


def test_another_kind_of_device_is_named_as_such(pseudo_terminal):
    near, name = pseudo_terminal
    with opened(SerialLink(name)) as link:
        os.write(near, b"512\r\n513\r\n")
        items = read_until(link, lambda _: "not hissgear's protocol" in link.explain_silence())
    assert items == []


def test_a_terminal_window_is_left_alone(pseudo_terminal):
    near, name = pseudo_terminal
    termios.tcsetwinsize(near, (24, 80))
    with pytest.raises(DeviceUnavailableError, match="someone's terminal"):
        SerialLink(name).open()


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        (serial.SerialException(errno.EACCES, "Permission denied"), "usermod -aG dialout"),
        (termios.error(errno.EIO, "Input/output error"), "the connection"),
    ],
)
def test_a_port_that_fails_to_open_is_worth_waiting_for(monkeypatch, tmp_path, error, remedy):
    def refuse(port):
        raise error

    monkeypatch.setattr(serial.Serial, "open", refuse)
    with pytest.raises(DeviceUnavailableError, match=remedy):
        SerialLink(str(tmp_path / "ttyACM0")).open()


@pytest.mark.parametrize(
    ("spec", "options", "remedy"),
    [
        (__file__, {}, "hissgear diagnose"),
        ("nonsense://board", {}, "pyserial URL"),
        ("", {}, "hissgear check"),
        ("alsa:", {}, "hissgear check"),
        ("-", {}, "--rate"),
        ("-", {"rate_hz": 1e5, "sample_type": "int13"}, "float32"),
        ("auto", {"channel": "2"}, "--channel"),
        ("auto", {"rate_hz": 1e12}, "--rate"),
        ("alsa:hw:0", {"channel": "left"}, "Give a number"),
    ],
)
def test_what_can_never_work_is_refused_at_once(spec, options, remedy):
    with pytest.raises(SourceError, match=remedy):
        open_source(spec, **options)
