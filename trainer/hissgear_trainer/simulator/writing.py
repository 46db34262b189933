"""A simulated data set on disk: class folders of WAV files, and a manifest."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np
import soundfile

from hissgear.atomic import write_atomically
from hissgear.errors import HissgearError
from hissgear_trainer.simulator import accelerometer, ultrasonic
from hissgear_trainer.workers import run_all

RIGS: dict[str, ModuleType] = {"ultrasonic": ultrasonic, "accelerometer": accelerometer}
COLUMNS = ("path", "label", "group", "mains_hz", "simulated")
_SUBTYPES = {"ultrasonic": "PCM_16", "accelerometer": "PCM_24"}


@dataclass(frozen=True, kw_only=True)
class Campaign:
    sensor: str = "ultrasonic"
    seed: int = 0
    sites: int = 8
    per_class: int = 6
    duration_s: float = 2.0
    rate_hz: float | None = None
    mains_hz: int | None = None
    snr_range_db: tuple[float, float] | None = None


def _write_site(folder: Path, campaign: Campaign, number: int) -> list[tuple[object, ...]]:
    rig, rng = RIGS[campaign.sensor], np.random.default_rng([campaign.seed, number])
    site = rig.draw_site(rng, rate_hz=campaign.rate_hz, mains_hz=campaign.mains_hz)
    group = f"seed{campaign.seed}-site{number + 1:02d}"
    rows: list[tuple[object, ...]] = []
    for label in rig.LABELS:
        (folder / label).mkdir(exist_ok=True)
        for take in range(1, campaign.per_class + 1):
            snr_db = campaign.snr_range_db and rng.uniform(*campaign.snr_range_db)
            samples = rig.record(site, label, rng, duration_s=campaign.duration_s, snr_db=snr_db)
            path = f"{label}/{group}-{take:02d}.wav"
            with (folder / path).open("wb") as file:
                soundfile.write(file, samples, round(site.rate_hz), _SUBTYPES[campaign.sensor])
            rows.append((path, label, group, site.mains_hz, "yes"))
    return rows


def _clear_earlier_simulation(folder: Path) -> None:
    """Only files that a simulation listed as its own are ever replaced."""
    manifest = folder / "manifest.csv"
    if not any(not path.name.startswith(".") for path in folder.iterdir()):
        return
    text = manifest.read_text("utf-8", errors="replace") if manifest.is_file() else ""
    header, *rows = list(csv.reader(text.splitlines())) or [[]]
    ours = set(folder.glob("*/seed*-site*.wav"))
    if tuple(header) != COLUMNS or not all(
        row[-1:] == ["yes"] and folder / row[0] in ours for row in rows
    ):
        raise HissgearError(f"{folder} already holds other files.\nChoose a new or empty folder.")
    for row in rows:
        (folder / row[0]).unlink(missing_ok=True)


def write_dataset(folder: Path, campaign: Campaign) -> int:
    """Returns the number of recordings."""
    folder.mkdir(parents=True, exist_ok=True)
    _clear_earlier_simulation(folder)
    manifest = folder / "manifest.csv"
    # An empty manifest marks the folder as ours, should the run be interrupted.
    write_atomically(manifest, f"{','.join(COLUMNS)}\n".encode())
    jobs = [(folder, campaign, number) for number in range(campaign.sites)]
    cost_s = 0.12 * campaign.sites * campaign.per_class * campaign.duration_s
    sites = run_all(_write_site, jobs, label="Simulating sites", cost_s=cost_s)
    rows = [row for site in sites for row in site]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([COLUMNS, *rows])
    write_atomically(manifest, text.getvalue().encode())
    return len(rows)
