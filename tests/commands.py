"""Running `hissgear` in this process."""

import json

from click.testing import CliRunner

from hissgear.cli import cli


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]
