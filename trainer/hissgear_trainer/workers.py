"""Work on each recording: in parallel when that pays, and not again for an unchanged file."""

import hashlib
import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import joblib

import hissgear
import hissgear_trainer
from hissgear.errors import HissgearError
from hissgear.home import default_data_dir
from hissgear_trainer.datasets import Entry
from hissgear_trainer.progress import shown

Result = TypeVar("Result")

CACHE_LIMIT = "1G"
PARALLEL_ABOVE_S = 6.0
"""Starting workers costs a second or two."""


@cache
def _code_version() -> str:
    """Any change to the code makes what was cached stale."""
    hasher = hashlib.sha256()
    for package in (hissgear, hissgear_trainer):
        for source in sorted(Path(package.__path__[0]).rglob("*.py")):
            hasher.update(source.read_bytes())
    return hasher.hexdigest()


def _memory() -> joblib.Memory:
    folder = default_data_dir() / "feature-cache"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return joblib.Memory(None)
    return joblib.Memory(folder if os.access(folder, os.W_OK) else None, verbose=0)


def _file_state(path: Path) -> tuple[object, ...]:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ()
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _call(_state: object, work: Callable[..., Result], *arguments: Any) -> Result:
    return work(*arguments)


def _attempt(call: Callable[..., Result], *arguments: Any) -> Result | HissgearError:
    try:
        return call(*arguments)
    except HissgearError as error:
        return error


def run_all(
    work: Callable[..., Result], jobs: Sequence[tuple[Any, ...]], *, label: str, cost_s: float
) -> list[Result]:
    """`work(*job)` for each job, with progress. `cost_s` is a rough guess of the whole."""
    parallel = joblib.Parallel(-1 if cost_s > PARALLEL_ABOVE_S else 1, return_as="generator")
    results = parallel(joblib.delayed(work)(*job) for job in jobs)
    return list(shown(results, count=len(jobs), label=label))


def for_each_file(
    work: Callable[..., Result], entries: Sequence[Entry], *settings: Any, label: str, cost_s: float
) -> list[Result | HissgearError]:
    """`work(entry, *settings)` for each entry. A file's failure is returned, and never cached."""
    call = _memory().cache(_call)
    jobs = [
        (call, (_file_state(entry.path), _code_version()), work, entry, *settings)
        for entry in entries
    ]
    return run_all(_attempt, jobs, label=label, cost_s=cost_s)


def trim_cache() -> None:
    _memory().reduce_size(bytes_limit=CACHE_LIMIT)
