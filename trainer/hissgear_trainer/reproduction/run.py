"""Run every experiment, and write the page and its figures."""

from collections.abc import Iterable
from importlib.resources import files
from io import BytesIO
from itertools import chain
from pathlib import Path
from string import Template

from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from hissgear.atomic import write_atomically
from hissgear_trainer.progress import shown
from hissgear_trainer.reproduction import figures, records, spectrum_paper, voiceprint_paper
from hissgear_trainer.reproduction.records import Features, features_of
from hissgear_trainer.reproduction.results import Table
from hissgear_trainer.som.drawing import draw_map

PAGE_NAME = "reproduction.md"
LAB_RECORD_S = 0.02


def reproduce(out_dir: Path, *, data_dir: Path | None, seed_count: int) -> dict[str, list[Table]]:
    """Each paper's tables. Without `data_dir`, only the simulated experiments run."""

    def seeds(job: str) -> Iterable[int]:
        return shown(range(seed_count), count=seed_count, label=job)

    # Each paper's features, by whether they are simulated.
    first: dict[bool, Features] = {}
    second: dict[bool, Features] = {}
    # What can fail on the user's input comes before the long work.
    if data_dir:
        lab = records.real_records(
            data_dir / "lab_defects",
            duration_s=LAB_RECORD_S,
            least_per_class=records.RECORDS_PER_DEFECT,
        )
        bearings = records.real_records(
            data_dir / "bearing_vibration",
            duration_s=records.RECORD_S,
            least_per_class=records.RECORDS_PER_STATE,
        )
        first[False] = features_of(lab, voiceprint_paper.METHODS)
        second[False] = features_of(bearings, spectrum_paper.METHODS)
    (out_dir / "figures").mkdir(parents=True, exist_ok=True)

    accuracies, solvers, recognitions = [], [], []
    with threadpool_limits(1):
        rigs = map(records.ultrasonic_rig, seeds("1/4 Simulating ultrasonic rigs"))
        first[True] = features_of(chain.from_iterable(rigs), voiceprint_paper.METHODS)
        for simulated, features in reversed(first.items()):
            accuracies.append(
                voiceprint_paper.accuracy_table(features, seeds("2/4 SVMs"), simulated=simulated)
            )
            solvers.append(
                voiceprint_paper.solver_table(features, seeds("2/4 Solvers"), simulated=simulated)
            )
        rigs = map(records.accelerometer_rig, seeds("3/4 Simulating accelerometer rigs"))
        second[True] = features_of(chain.from_iterable(rigs), spectrum_paper.METHODS)
        for simulated, features in reversed(second.items()):
            trials = spectrum_paper.run_trials(features, seeds("4/4 Maps"), simulated=simulated)
            recognitions.append(spectrum_paper.recognition_table(trials, simulated=simulated))

    _save(figures.accuracy_figure(accuracies), out_dir, "voiceprint")
    _save(figures.recognition_figure(recognitions), out_dir, "spectrum")
    _save(_map_figure(second[True]), out_dir, "map")
    tables = {"voiceprint": accuracies + solvers, "spectrum": recognitions}
    _write_page(out_dir / PAGE_NAME, tables, seed_count)
    return tables


def _map_figure(features: Features) -> Figure:
    rig = features.group(0)
    som = spectrum_paper.papers_map(10, 0)
    som.fit(features.tables["spectrum"][rig], features.labels[rig])
    return draw_map(som, title="The first simulated accelerometer rig")


def _save(figure: Figure, out_dir: Path, name: str) -> None:
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=90)
    write_atomically(out_dir / "figures" / f"reproduction-{name}.png", picture.getvalue())


def _write_page(path: Path, tables: dict[str, list[Table]], seed_count: int) -> None:
    template = Template(files(__package__).joinpath("page.md").read_text("utf-8"))
    sections = {paper: "\n".join(map(Table.markdown, each)) for paper, each in tables.items()}
    write_atomically(path, template.substitute(sections, seeds=seed_count).encode())
