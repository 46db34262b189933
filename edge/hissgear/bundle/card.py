"""Puts a bundle on a card's boot partition, and has Raspberry Pi OS install it at the next boot.

It uses the two hooks of Raspberry Pi Imager, and keeps what Imager put there: cloud-init's
`user-data` on a fresh Trixie card, and otherwise `firstrun.sh`, started from `cmdline.txt`.
"""

import re
import shutil
from pathlib import Path

import yaml

from hissgear.atomic import write_atomically
from hissgear.bundle import BundleError
from hissgear.bundle.build import CHECKSUMS, SETTINGS, listed_files, verify

FOLDER = "hissgear"
INSTALL = f"sh /boot/firmware/{FOLDER}/first-boot.sh"
SPARE_BYTES = 20_000_000
"""For FAT's rounding to clusters, and what the first boot itself writes."""

_RUN_ONCE = (
    "systemd.run=/boot/firmware/firstrun.sh systemd.run_success_action=reboot "
    "systemd.unit=kernel-command-line.target"
)
_EMPTY_FIRSTRUN = """\
#!/bin/sh
rm -f /boot/firmware/firstrun.sh
sed -i -E 's/ systemd\\.(run|run_success_action|unit)=[^ ]*//g' /boot/firmware/cmdline.txt
exit 0
"""


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="surrogateescape")


def _with_runcmd(path: Path) -> str:
    text = _read(path)
    try:
        config = yaml.safe_load(text) or {}
        commands = config.get("runcmd") or []
    except (yaml.YAMLError, AttributeError):
        commands = None
    if not text.startswith("#cloud-config") or not isinstance(commands, list):
        raise BundleError(
            f"{path} is not a valid #cloud-config file.\n"
            "Correct it, or flash the card again with Raspberry Pi Imager."
        )
    if INSTALL in commands:
        return text
    # First, so that a command which reboots or exits cannot skip it.
    config["runcmd"] = [INSTALL, *commands]
    return "#cloud-config\n" + yaml.safe_dump(config, sort_keys=False, allow_unicode=True)


def _with_install_line(script: str, path: Path) -> str:
    if INSTALL in script:
        return script
    # At boot the system cuts the script off at the line where it removes itself.
    removal = re.search(r"^rm .*firstrun\.sh$", script, re.MULTILINE)
    if removal is None:
        raise BundleError(
            f"{path} is not Raspberry Pi Imager's script.\n"
            f"Add this line to it, and try again: {INSTALL} --no-start"
        )
    return f"{script[: removal.start()]}{INSTALL} --no-start\n{script[removal.start() :]}"


def _hook(card: Path) -> dict[str, str]:
    """The files that start the install, in the order to write them."""
    words = _read(card / "cmdline.txt").split()
    runs = [word for word in words if word.startswith("systemd.run=")]
    firstrun = card / "firstrun.sh"
    hooks = {}
    if any(word.endswith("/firstrun.sh") for word in runs):
        hooks[firstrun.name] = _with_install_line(_read(firstrun), firstrun)
    # cloud-init runs its commands on the first boot only, which also removes "resize".
    if "resize" in words and (card / "user-data").exists():
        hooks["user-data"] = _with_runcmd(card / "user-data")
    if hooks:  # both when an old Imager wrote Trixie: only some releases then run its script
        return hooks
    if runs or firstrun.exists():
        raise BundleError(
            f"{card} has a first-boot script that is not Raspberry Pi Imager's.\n"
            "Flash the card again, or remove firstrun.sh and systemd.run= in cmdline.txt."
        )
    return {
        firstrun.name: _with_install_line(_EMPTY_FIRSTRUN, firstrun),
        "cmdline.txt": " ".join([*words, _RUN_ONCE]) + "\n",
    }


def check_card(card: Path) -> None:
    if not all((card / name).is_file() for name in ("cmdline.txt", "config.txt")):
        raise BundleError(
            f"{card} is not the boot partition of a Raspberry Pi OS card.\n"
            "Flash the card, put it in again, and name the drive called bootfs."
        )
    # Only the 32-bit image has kernels for the 32-bit boards.
    if any((card / name).exists() for name in ("kernel.img", "kernel7.img", "kernel7l.img")):
        raise BundleError(
            f"{card} holds a 32-bit system, and onnxruntime exists only for 64-bit.\n"
            "Flash the card with Raspberry Pi OS (64-bit), Bookworm or Trixie."
        )


def _copy(bundle: Path, card: Path) -> None:
    names = [*listed_files(bundle), SETTINGS, CHECKSUMS]
    target = card / FOLDER
    earlier = [path for path in target.rglob("*") if path.is_file()]
    if earlier and not (target / "first-boot.sh").exists():
        raise BundleError(f"{target} is not a bundle.\nMove it off the card, and try again.")
    needed_bytes = sum((bundle / name).stat().st_size for name in names) + SPARE_BYTES
    free_bytes = shutil.disk_usage(card).free + sum(path.stat().st_size for path in earlier)
    if free_bytes < needed_bytes:
        raise BundleError(
            f"{card} has {free_bytes / 1e6:.0f} MB free, and needs {needed_bytes / 1e6:.0f} MB.\n"
            "Flash the card again, or install from a USB stick."
        )
    if target.exists():
        shutil.rmtree(target)
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target / name, (bundle / name).read_bytes())


def prepare_card(bundle: Path, card: Path) -> None:
    """The hook is written last, so a card that is pulled out early boots as it did before."""
    verify(bundle)
    check_card(card)
    hook = _hook(card)
    if bundle.resolve() != (card / FOLDER).resolve():
        _copy(bundle, card)
    for name, text in hook.items():
        write_atomically(card / name, text.encode(errors="surrogateescape"))
