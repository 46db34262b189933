"""Assembles a bundle's folder: installer, system files, settings, model, wheels and checksums."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from hissgear.bundle import BundleError
from hissgear.bundle.own_wheel import write_own_wheel
from hissgear.bundle.wheels import download_dependencies
from hissgear.model import load_model
from hissgear.settings import load_settings

PYTHONS = ("3.11", "3.13")
"""Of Raspberry Pi OS Bookworm and Trixie."""
CHECKSUMS = "SHA256SUMS"
SETTINGS = "settings.toml"
SCRIPTS = ("install.sh", "first-boot.sh", "hissgear.sh")

_HERE = Path(__file__).parent
# A wheel carries edge/deploy inside this package. A checkout has it beside the package.
DEPLOY_DIR = _HERE / "deploy" if (_HERE / "deploy").is_dir() else _HERE.parents[1] / "deploy"


def is_bundle(folder: Path) -> bool:
    return all((folder / name).is_file() for name in (CHECKSUMS, *SCRIPTS))


def _write_text(path: Path, text: str) -> None:
    """With Unix line ends, which a checkout on Windows may have lost."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def _write_installer(folder: Path) -> None:
    system_files = [path for path in (DEPLOY_DIR / "system").rglob("[!.]*") if path.is_file()]
    for path in [*(DEPLOY_DIR / name for name in SCRIPTS), *system_files]:
        _write_text(folder / path.relative_to(DEPLOY_DIR), path.read_text(encoding="utf-8"))


def _write_settings(folder: Path, settings_path: Path | None, hotspot_country: str | None) -> None:
    settings_path = settings_path or DEPLOY_DIR / SETTINGS
    load_settings(settings_path)
    text = settings_path.read_text(encoding="utf-8-sig")
    if hotspot_country:
        text = text.replace("#hotspot = false", "hotspot = true")
        text = text.replace('#wifi_country = "DE"', f'wifi_country = "{hotspot_country}"')
    _write_text(folder / SETTINGS, text)


def _write_wheels(folder: Path, progress: Callable[[str], None]) -> None:
    wheels = folder / "wheels"
    wheels.mkdir()
    own_wheel = write_own_wheel(wheels)
    for python in PYTHONS:
        progress(f"Downloading the libraries for Python {python}...")
        with tempfile.TemporaryDirectory() as downloads:
            needed = download_dependencies(own_wheel, Path(downloads), extra="ui", python=python)
            for wheel in needed:
                shutil.copyfile(wheel, wheels / wheel.name)
        names = sorted(wheel.name for wheel in {own_wheel, *needed})
        _write_text(folder / f"python{python}.txt", "".join(f"{name}\n" for name in names))


def _write_checksums(folder: Path) -> None:
    """The settings are left out: they may be edited on the stick, and are checked by key."""
    lines = [
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(folder).as_posix()}\n"
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path != folder / SETTINGS
    ]
    _write_text(folder / CHECKSUMS, "".join(lines))


def listed_files(bundle: Path) -> dict[str, str]:
    """Each checked file's name inside the bundle, and its SHA-256."""
    lines = (bundle / CHECKSUMS).read_text(encoding="utf-8", errors="replace").splitlines()
    return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}


def verify(bundle: Path) -> None:
    if not is_bundle(bundle):
        raise BundleError(f"{bundle} is not a bundle.\nBuild one with `hissgear bundle FOLDER`.")
    for name, digest in listed_files(bundle).items():
        path = bundle / name
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != digest:
            raise BundleError(f"{path} is missing or damaged.\nBuild or copy the bundle again.")
    load_settings(bundle / SETTINGS)


def build_bundle(
    out: Path,
    *,
    model_path: Path | None = None,
    settings_path: Path | None = None,
    hotspot_country: str | None = None,
    progress: Callable[[str], None],
) -> None:
    """Writes the whole bundle or nothing. `out` must be new or empty."""
    if is_bundle(out):
        raise BundleError(
            f"{out} already holds a bundle.\nTo put it on a card, give --card and no other option. "
            "To build another, delete it or name a new folder."
        )
    if out.exists() and any(out.iterdir()):
        raise BundleError(f"{out} is not empty.\nName a new folder, or delete this one first.")
    if model_path is not None:
        load_model(model_path)
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=f".{out.name}-") as scratch:
        folder = Path(scratch) / "bundle"
        _write_settings(folder, settings_path, hotspot_country)
        _write_installer(folder)
        if model_path is not None:
            shutil.copyfile(model_path, folder / "model.onnx")
        _write_wheels(folder, progress)
        _write_checksums(folder)
        if out.exists():
            out.rmdir()
        folder.rename(out)
