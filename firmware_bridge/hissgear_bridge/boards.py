"""Finding sensor boards, whose port names change from one plugging to the next."""

import os
from dataclasses import dataclass

USB_VENDOR_ID = 0x2E8A
USB_PRODUCT_ID = 0x000A
USB_PRODUCT = "hissgear sensor board"


@dataclass(frozen=True)
class UsbIdentity:
    vendor_id: int
    product_id: int
    serial_number: str


@dataclass(frozen=True)
class UsbPort:
    device: str
    identity: UsbIdentity | None
    """None for an adapter that has no serial number."""
    is_board: bool


def usb_ports() -> list[UsbPort]:
    from serial.tools.list_ports import comports

    try:
        ports = sorted(comports())
    except (OSError, TypeError):  # a device went while pyserial read its description
        return []
    return [
        UsbPort(
            device=port.device,
            identity=UsbIdentity(port.vid, port.pid, port.serial_number)
            if port.serial_number
            else None,
            # Every Pico SDK program has these ids. Windows gives no product name to tell them by.
            is_board=(port.vid, port.pid) == (USB_VENDOR_ID, USB_PRODUCT_ID)
            and port.product in (USB_PRODUCT, None),
        )
        for port in ports
        if port.vid is not None and port.pid is not None
    ]


def identity_of(device: str) -> UsbIdentity | None:
    names = (device, os.path.realpath(device))
    return next((port.identity for port in usb_ports() if port.device in names), None)
