"""Downloads the wheels that a unit needs.

pip judges a dependency's markers by the computer that it runs on, even with --platform. So that
Windows, macOS and any Python build the same bundle, pip only picks and fetches files here, and
the dependencies are followed with the unit's markers.
"""

import email
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from hissgear.bundle import BundleError

BOOKWORM_GLIBC_MINOR = 36
PLATFORMS = (
    *(f"manylinux_2_{minor}_aarch64" for minor in range(BOOKWORM_GLIBC_MINOR, 16, -1)),
    "manylinux2014_aarch64",
)


def _unit_markers(python: str) -> dict[str, str]:
    return {
        "implementation_name": "cpython",
        "os_name": "posix",
        "platform_machine": "aarch64",
        "platform_python_implementation": "CPython",
        "platform_system": "Linux",
        "python_full_version": f"{python}.0",
        "python_version": python,
        "sys_platform": "linux",
    }


def _dependencies(wheel: Path, *, extras: set[str], python: str) -> Iterator[Requirement]:
    with zipfile.ZipFile(wheel) as archive:
        name = next(n for n in archive.namelist() if n.partition("/")[2] == "METADATA")
        lines = email.message_from_bytes(archive.read(name)).get_all("Requires-Dist", [])
    for requirement in map(Requirement, lines):
        marker, requirement.marker = requirement.marker, None
        if marker is None or any(
            marker.evaluate(_unit_markers(python) | {"extra": extra}) for extra in {"", *extras}
        ):
            yield requirement


def _download(requirements: set[Requirement], folder: Path, *, python: str) -> None:
    result = subprocess.run(
        [
            *(sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"),
            *("--no-deps", "--only-binary=:all:", "--implementation=cp"),
            *(f"--python-version={python}", f"--dest={folder}"),
            *(f"--platform={platform}" for platform in PLATFORMS),
            *sorted(map(str, requirements)),
        ],
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    if result.returncode:
        last_line = result.stderr.strip().rpartition("\n")[2]
        raise BundleError(
            f"pip could not download the unit's libraries for Python {python}: {last_line}\n"
            "Building a bundle needs pip and the internet. Check both, and try again."
        )


def _newest_match(folder: Path, name: str, requirements: set[Requirement]) -> Path:
    name = canonicalize_name(name)
    limits = [each.specifier for each in requirements if canonicalize_name(each.name) == name]
    matches = {}
    for wheel in folder.glob("*.whl"):
        wheel_name, version, *_ = parse_wheel_filename(wheel.name)
        if wheel_name == name and all(
            limit.contains(version, prereleases=True) for limit in limits
        ):
            matches[version] = wheel
    return matches[max(matches)]


def download_dependencies(wheel: Path, folder: Path, *, extra: str, python: str) -> set[Path]:
    """The wheels, now in `folder`, that `wheel[extra]` needs on a unit with this Python."""
    wanted = set(_dependencies(wheel, extras={extra}, python=python))
    while True:
        _download(wanted, folder, python=python)
        chosen = {each: _newest_match(folder, each.name, wanted) for each in wanted}
        implied = {
            dependency
            for requirement, path in chosen.items()
            for dependency in _dependencies(path, extras=requirement.extras, python=python)
        }
        if implied <= wanted:
            return set(chosen.values())
        wanted |= implied
