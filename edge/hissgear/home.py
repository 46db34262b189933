"""Where hissgear keeps things when no --data-dir is given."""

import os
from pathlib import Path

import click


def default_data_dir() -> Path:
    return Path(os.environ.get("HISSGEAR_HOME") or click.get_app_dir("hissgear"))
