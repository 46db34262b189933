"""System programs that pip cannot install. CI has them all, and fails without one."""

import os
import shutil

import pytest


def lacking(package):
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    stop(f"needs the system package {package}, which .ci/run installs")


def program(package, *names):
    """The path of the first of the names that is on PATH."""
    return next(filter(None, map(shutil.which, names or [package])), None) or lacking(package)
