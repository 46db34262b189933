import shutil
import subprocess
from types import SimpleNamespace

import pytest
import yaml
from click.testing import CliRunner

from hissgear.bundle.build import verify
from hissgear.cli import cli

pytestmark = pytest.mark.usefixtures("offline")

KERNEL = "console=tty1 root=PARTUUID=4c032286-02 rootfstype=ext4 rootwait"
BOOKWORM = f"{KERNEL} quiet init=/usr/lib/raspberrypi-sys-mods/firstboot"
TRIXIE = f"{KERNEL} resize"
IMAGER_RUN = " systemd.run=/boot/firstrun.sh systemd.unit=kernel-command-line.target"
INSTALL = "sh /boot/firmware/hissgear/first-boot.sh"


@pytest.fixture
def card(tmp_path):
    folder = tmp_path / "bootfs"
    folder.mkdir()
    (folder / "config.txt").write_text("arm_64bit=1\n")
    (folder / "cmdline.txt").write_text(TRIXIE + "\n")
    return folder


def prepare(bundle, card):
    return CliRunner().invoke(cli, ["bundle", str(bundle), "--card", str(card)])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def prepare_twice(bundle, card):
    assert prepare(bundle, card).exit_code == 0
    once = contents(card)
    assert prepare(bundle, card).exit_code == 0
    assert contents(card) == once
    verify(card / "hissgear")


@pytest.mark.parametrize(
    "user_data",
    [
        "#cloud-config\n#runcmd:\n#- [ls]\n",
        "#cloud-config\r\nhostname: bay3\r\nruncmd:\r\n",
        "#cloud-config\nusers:\n- name: jörg\n  passwd: $y$j9T$x\nruncmd:\n  - [rfkill, list]\n",
    ],
)
def test_a_fresh_trixie_card_installs_through_cloud_init(bundle, card, user_data):
    (card / "user-data").write_bytes(user_data.encode())
    prepare_twice(bundle, card)
    before, after = yaml.safe_load(user_data) or {}, (card / "user-data").read_bytes()
    assert after.startswith(b"#cloud-config\n")
    assert yaml.safe_load(after) == before | {"runcmd": [INSTALL, *(before.get("runcmd") or [])]}
    assert (card / "cmdline.txt").read_text() == TRIXIE + "\n"


def test_imagers_bookworm_script_installs_before_it_removes_itself(bundle, card):
    (card / "cmdline.txt").write_text(BOOKWORM + IMAGER_RUN)
    (card / "firstrun.sh").write_text("#!/bin/sh\nset_user\nrm -f /boot/firstrun.sh\nexit 0\n")
    prepare_twice(bundle, card)
    assert (card / "firstrun.sh").read_text() == (
        f"#!/bin/sh\nset_user\n{INSTALL} --no-start\nrm -f /boot/firstrun.sh\nexit 0\n"
    )
    assert (card / "cmdline.txt").read_text() == BOOKWORM + IMAGER_RUN


def test_a_trixie_card_from_an_old_imager_gets_both_hooks(bundle, card):
    (card / "cmdline.txt").write_text(TRIXIE + IMAGER_RUN)
    (card / "firstrun.sh").write_text("#!/bin/sh\nrm -f /boot/firstrun.sh\n")
    (card / "user-data").write_text("#cloud-config\n")
    prepare_twice(bundle, card)
    assert all(INSTALL in (card / name).read_text() for name in ("firstrun.sh", "user-data"))


def test_new_options_are_never_dropped_for_an_old_bundle(bundle, card):
    words = ["bundle", str(bundle), "--card", str(card), "--hotspot", "FR"]
    assert "already holds a bundle" in CliRunner().invoke(cli, words).stderr
    assert not (card / "hissgear").exists()


@pytest.mark.parametrize(("cmdline", "has_user_data"), [(BOOKWORM, False), (KERNEL, True)])
def test_a_plain_or_used_card_installs_once_and_then_boots_as_before(
    bundle, card, cmdline, has_user_data
):
    (card / "cmdline.txt").write_bytes(f"{cmdline} systemd.show_status=0\r\n".encode())
    if has_user_data:
        (card / "user-data").write_text("#cloud-config\n")
    prepare_twice(bundle, card)
    (line,) = (card / "cmdline.txt").read_text().splitlines()
    assert "systemd.run=/boot/firmware/firstrun.sh" in line.split()

    (card / "hissgear/first-boot.sh").write_text('echo installing "$@"; exit 1')
    script = (card / "firstrun.sh").read_text().replace("/boot/firmware", str(card))
    boot = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True)
    assert boot.stdout == "installing --no-start\n"
    assert (card / "cmdline.txt").read_text() == f"{cmdline} systemd.show_status=0\n"
    assert not (card / "firstrun.sh").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("kernel7l.img", "", "32-bit"),
        ("user-data", "#!/bin/sh\n", "not a valid #cloud-config"),
        ("user-data", "#cloud-config\nusers: [\n", "not a valid #cloud-config"),
        ("user-data", "#cloud-config\nruncmd: ls\n", "not a valid #cloud-config"),
        ("cmdline.txt", f"{KERNEL} systemd.run=/boot/mine.sh", "not Raspberry Pi Imager's"),
        ("hissgear/survey.csv", "results", "is not a bundle"),
    ],
)
def test_an_unsuitable_card_is_left_as_it_was(bundle, card, name, text, message):
    (card / name).parent.mkdir(exist_ok=True)
    (card / name).write_text(text)
    before = contents(card)
    result = prepare(bundle, card)
    assert result.exit_code == 1
    assert message in result.stderr
    assert contents(card) == before


def test_a_full_boot_partition_is_left_as_it_was(bundle, card, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=5_000_000))
    before = contents(card)
    assert "has 5 MB free" in prepare(bundle, card).stderr
    assert contents(card) == before


def test_a_damaged_bundle_does_not_reach_the_card(bundle, card, tmp_path):
    copy = shutil.copytree(bundle, tmp_path / "copy")
    (copy / "model.onnx").write_bytes(b"")
    assert "model.onnx is missing or damaged" in prepare(copy, card).stderr
    assert not (card / "hissgear").exists()
