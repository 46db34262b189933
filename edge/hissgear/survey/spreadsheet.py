"""CSV files, in which a user's text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from hissgear.survey.findings import findings_of
from hissgear.survey.history import Selection
from hissgear.survey.levels import NAMES
from hissgear.survey.measurements import Measurement

FORMULA_STARTS = tuple("=+-@\t\r'")
MEASUREMENT_COLUMNS = (
    *("rank", "time", "substation", "bay", "phase", "position"),
    *("verdict", "confidence", "confirmed_label"),
    *(f"{name}_db_over_background" for name in NAMES),
    *(*NAMES, "unit", "duration_s", "flags", "model_id", "simulated_model", "simulated_signal"),
    "note",
)


def csv_bytes(columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> bytes:
    """With a byte-order mark, without which Excel garbles every script but Latin."""
    content = io.StringIO()
    writer = csv.writer(content)
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return content.getvalue().encode("utf-8-sig")


def measurements_csv(measurements: Sequence[Measurement], selection: Selection) -> bytes:
    """Every selected measurement. Each point's newest has a rank, and comes first."""
    findings = findings_of(measurements, selection)
    ranks = {finding.latest.id: rank for rank, finding in enumerate(findings, start=1)}
    chosen = [measurement for measurement in measurements if measurement.is_in(selection)]
    chosen.sort(key=lambda measurement: ranks.get(measurement.id, len(ranks) + 1))
    return csv_bytes(MEASUREMENT_COLUMNS, (_row(each, ranks.get(each.id)) for each in chosen))


def _row(measurement: Measurement, rank: int | None) -> dict[str, Any]:
    diagnosis = measurement.diagnosis
    return {
        **vars(measurement),
        **vars(measurement.point),
        **vars(diagnosis),
        **(vars(diagnosis.indicators) if diagnosis.indicators else {}),
        **{f"{name}_db_over_background": measurement.over_background_db(name) for name in NAMES},
        "rank": rank,
        "flags": " ".join(diagnosis.flags),
        "model_id": measurement.card.model_id,
    }


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return f"'{value}"
    return value
