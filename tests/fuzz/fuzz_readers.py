"""Fuzzes one parser: python -m tests.fuzz.fuzz_readers TARGET SECONDS

An input that crashes, takes over 20 s of wall time or needs over 1 GB is saved in build/fuzz.
"""

import pkgutil
import sys
import tempfile
import warnings
from importlib import import_module
from pathlib import Path

import atheris

# These wrap a library, and are slow to import.
NOT_OURS = ("hdf5", "matlab", "rigol", "tdms", "tektronix_wfm")

with atheris.instrument_imports(include=["hissgear", "hissgear_trainer"]):
    from hissgear import recordings
    from tests.fuzz import targets

    for module in pkgutil.iter_modules(recordings.__path__):
        if module.name not in NOT_OURS:
            import_module(f"{recordings.__name__}.{module.name}")


def main():
    target, seconds = sys.argv[1:]
    corpus = Path("build/fuzz", target)
    corpus.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as scratch:
        for number, seed in enumerate(targets.seeds(target, Path(scratch))):
            (corpus / f"seed-{number}").write_bytes(seed)
        limits = [
            f"-max_total_time={seconds}",
            "-timeout=20",
            "-rss_limit_mb=1024",
            "-max_len=4096",
        ]
        arguments = [sys.argv[0], str(corpus), f"-artifact_prefix={corpus}-", "-seed=1", *limits]
        atheris.Setup(arguments, lambda content: targets.read(target, Path(scratch), content))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
