"""A bundle that real pip builds from a local folder of empty wheels, with no network."""

import os
import zipfile
from importlib import metadata

import pytest
from click.testing import CliRunner
from packaging.requirements import Requirement

from hissgear.cli import cli
from hissgear_models import ULTRASONIC

ONNXRUNTIME_NEEDS = (
    "numpy<100",
    'on_the_unit; platform_machine == "aarch64"',
    'on_bookworm; python_version < "3.12"',
    'on_a_pc; platform_machine != "aarch64"',
)


def write_wheel(folder, name, version="99", tag="py3-none-any", needs=()):
    stem = f"{name.lower()}-{version}"
    fields = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    fields += [f"Requires-Dist: {need}" for need in needs]
    with zipfile.ZipFile(folder / f"{stem}-{tag}.whl", "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(fields))
        wheel.writestr(f"{stem}.dist-info/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}\n")


def use_only(folder, monkeypatch):
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))


@pytest.fixture
def offline(tmp_path_factory, monkeypatch):
    use_only(tmp_path_factory.mktemp("no-wheels"), monkeypatch)


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    """Shared between tests: copy it before changing it."""
    index = tmp_path_factory.mktemp("index")
    names = {Requirement(line).name for line in metadata.requires("hissgear")}
    for name in (names - {"numpy", "onnxruntime"}) | {"on_the_unit", "on_bookworm", "on_a_pc"}:
        write_wheel(index, name.replace("-", "_"))
    write_wheel(index, "onnxruntime", needs=ONNXRUNTIME_NEEDS)
    for python in ("cp311-cp311", "cp313-cp313"):
        write_wheel(index, "numpy", "98", f"{python}-manylinux_2_28_aarch64")
        write_wheel(index, "numpy", "99", f"{python}-manylinux_2_28_x86_64")
        write_wheel(index, "numpy", "99", f"{python}-manylinux_2_39_aarch64")
        write_wheel(index, "numpy", "100", f"{python}-manylinux_2_28_aarch64")

    folder = tmp_path_factory.mktemp("stick") / "my bundle"
    with pytest.MonkeyPatch.context() as monkeypatch:
        use_only(index, monkeypatch)
        options = ["--model", str(ULTRASONIC), "--hotspot", "gb"]
        result = CliRunner().invoke(cli, ["bundle", str(folder), *options])
    assert result.exit_code == 0, result.output
    return folder
