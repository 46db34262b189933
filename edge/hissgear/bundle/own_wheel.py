"""Packs the running hissgear into a wheel, whether it came from a checkout or from pip."""

import base64
import hashlib
import zipfile
from collections.abc import Iterator
from importlib import metadata, resources
from pathlib import Path

# The trainer's own code is small, and `evaluate` needs none of its libraries.
PACKAGES = ("hissgear_bridge", "hissgear", "hissgear_models", "hissgear_trainer")
METADATA_FILES = ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE")


def _package_files() -> Iterator[tuple[str, bytes]]:
    for package in PACKAGES:
        folder = Path(str(resources.files(package)))
        for path in sorted(folder.rglob("[!.]*")):
            if path.is_file() and path.parent.name != "__pycache__":
                yield path.relative_to(folder.parent).as_posix(), path.read_bytes()


def _record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(content)}\n"


def write_own_wheel(folder: Path) -> Path:
    distribution = metadata.distribution("hissgear")
    stem = f"hissgear-{distribution.version}"
    files = dict(_package_files())
    for name in METADATA_FILES:
        if text := distribution.read_text(name):
            files[f"{stem}.dist-info/{name}"] = text.encode()
    record = f"{stem}.dist-info/RECORD"
    lines = [*(_record_line(*item) for item in files.items()), f"{record},,\n"]
    files[record] = "".join(lines).encode()

    path = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            wheel.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return path
