import shutil
import zipfile

import pytest
from click.testing import CliRunner

from hissgear.bundle import build
from hissgear.cli import cli
from hissgear.settings import load_settings

pytestmark = pytest.mark.usefixtures("offline")


def wheels(bundle, python):
    names = (bundle / f"python{python}.txt").read_text().split()
    assert all((bundle / "wheels" / name).is_file() for name in names)
    return {name.partition("-")[0]: name for name in names}


@pytest.mark.parametrize("python", ["3.11", "3.13"])
def test_it_holds_the_base_and_the_page_and_none_of_the_trainers_libraries(bundle, python):
    names = set(wheels(bundle, python))
    assert {"hissgear", "numpy", "onnxruntime", "soundfile", "flask", "segno"} <= names
    assert not names & {"scipy", "scikit_learn", "onnx", "skl2onnx", "matplotlib", "pytest"}


def test_wheels_suit_the_unit_and_not_the_computer_that_built_them(bundle):
    bookworm, trixie = wheels(bundle, "3.11"), wheels(bundle, "3.13")
    assert bookworm["numpy"] == "numpy-98-cp311-cp311-manylinux_2_28_aarch64.whl"
    assert trixie["numpy"] == "numpy-98-cp313-cp313-manylinux_2_28_aarch64.whl"
    assert {name for name in bookworm if name.startswith("on_")} == {"on_the_unit", "on_bookworm"}
    assert {name for name in trixie if name.startswith("on_")} == {"on_the_unit"}
    assert {path.name for path in (bundle / "wheels").iterdir()} == {
        *bookworm.values(),
        *trixie.values(),
    }


def test_its_own_wheel_has_the_data_files_and_no_bytecode(bundle):
    with zipfile.ZipFile(bundle / "wheels" / wheels(bundle, "3.11")["hissgear"]) as wheel:
        suffixes = {name.rpartition(".")[2] for name in wheel.namelist()}
    assert {"py", "onnx", "sql", "html"} <= suffixes
    assert "pyc" not in suffixes


def test_everything_but_the_settings_has_a_checksum(bundle):
    files = {path.relative_to(bundle).as_posix() for path in bundle.rglob("*") if path.is_file()}
    assert files - set(build.listed_files(bundle)) == {"SHA256SUMS", "settings.toml"}
    assert "model.onnx" in files


def test_the_hotspot_option_reaches_the_settings(bundle):
    settings = load_settings(bundle / "settings.toml")
    assert (settings.hotspot, settings.wifi_country) == (True, "GB")


def test_a_windows_checkout_gives_unix_line_ends(tmp_path, monkeypatch):
    deploy = shutil.copytree(build.DEPLOY_DIR, tmp_path / "deploy")
    for path in filter(lambda path: path.is_file(), deploy.rglob("*")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    monkeypatch.setattr(build, "DEPLOY_DIR", deploy)
    monkeypatch.setattr(build, "PYTHONS", ())
    build.build_bundle(tmp_path / "out", progress=print)
    texts = [path for path in (tmp_path / "out").rglob("*.*") if path.suffix not in (".whl", ".d")]
    assert len(texts) > 10
    assert [path for path in texts if b"\r" in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "needs pip and the internet"),
        (["--model", "notes.txt"], "notes.txt"),
        (["--settings", "notes.txt"], "'prot' is not a setting"),
        (["--card", "."], "not the boot partition"),
    ],
)
def test_a_failure_leaves_nothing_behind(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("prot = 1")
    result = CliRunner().invoke(cli, ["bundle", *options])
    assert result.exit_code == 1
    assert message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_folder_with_files_in_it_is_not_touched(tmp_path):
    (tmp_path / "thesis.txt").touch()
    assert "is not empty" in CliRunner().invoke(cli, ["bundle", str(tmp_path)]).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]
