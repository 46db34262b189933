"""The templates that the page and the reports share. Everything put into them is escaped."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from hissgear import units
from hissgear.diagnosis import spoken
from hissgear.survey import findings, levels

METER_SPAN_DB = 60.0


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def percent(share: float) -> str:
    """Never 100%: no model is that sure."""
    return "over 99%" if share > 0.99 else f"{share:.0%}"


def signed(level_db: float | None) -> str:
    if level_db is None:
        return "\N{EN DASH}"
    return f"{round(level_db):+d}".replace("+0", "0").replace("-", "\N{MINUS SIGN}")


def when(time: str) -> str:
    return f"{time[:10]} {time[11:16]} UTC"


def ago(age_s: float) -> str:
    for size_s, name in ((3600, "h"), (60, "min")):
        if age_s >= 2 * size_s:
            return f"{age_s // size_s:.0f}\N{NO-BREAK SPACE}{name} ago"
    return f"{age_s:.0f}\N{NO-BREAK SPACE}s ago"


def bar(level_db: float | None) -> str:
    """The length of a meter's bar."""
    return f"{min(max((level_db or 0.0) / METER_SPAN_DB, 0.0), 1.0):.1%}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters = (
        *(percent, signed, when, ago, bar, spoken),
        *(units.hertz, units.hertz_range, units.seconds, levels.decibel_unit),
        *(findings.concern_of, findings.measurement_concern),
    )
    environment.filters |= {function.__name__: function for function in filters}
    environment.globals["levels_of"] = levels.levels_of
    return environment
