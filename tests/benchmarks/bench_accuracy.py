"""The tables of docs/accuracy.md. Name the parts to run, or none for all.

Real recordings are found through HISSGEAR_DATA. Scores are per recording.
"""

import os
import sys
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from joblib import Parallel, delayed

import hissgear
import hissgear_models
from hissgear.model import Model
from hissgear_trainer.datasets import Dataset, load_dataset
from hissgear_trainer.evaluation import evaluate
from hissgear_trainer.export import export
from hissgear_trainer.simulator import draw_site
from hissgear_trainer.simulator.strangers import STRANGERS, record_stranger
from hissgear_trainer.simulator.ultrasonic import SNR_RANGE_DB
from hissgear_trainer.simulator.writing import Campaign, write_dataset
from hissgear_trainer.training.classifier import fit_classifier
from hissgear_trainer.training.run import Request, fit, prepare
from hissgear_trainer.training.selection import choose
from hissgear_trainer.training.validation import validate
from hissgear_trainer.training.views import (
    ENVELOPE,
    ENVELOPE_AND_LIKENESS,
    TIMBRE,
    View,
    candidate_views,
)
from tests.benchmarks import second_simulator

SCRATCH = TemporaryDirectory()
CAMPAIGNS = {
    "eight": Campaign(seed=11, sites=8, per_class=15),
    "eight weak": Campaign(seed=11, sites=8, per_class=15, snr_range_db=(-15, 20)),
    "new": Campaign(seed=12, sites=100, per_class=1),
    "new weak": Campaign(seed=13, sites=100, per_class=1, snr_range_db=(-15, -3)),
    "new accelerometers": Campaign(seed=14, sites=100, per_class=1, sensor="accelerometer"),
}
SECOND = "second "
"""Before a campaign's name, it asks for the independent simulator."""
REAL_SETS = ("lab_defects", "bearing_vibration", "field_audio")
COLUMNS = ("Verdict", "Best label", "Defects named", "Unknown", "Missed", "False alarms", "ECE")


def ignore(_line):
    pass


def write_second_site(folder, campaign, number):
    rng = np.random.default_rng([campaign.seed, number])
    site, rows = second_simulator.draw_site(rng), []
    for label, take in product(second_simulator.LABELS, range(campaign.per_class)):
        snr_db = rng.uniform(*campaign.snr_range_db or SNR_RANGE_DB)
        samples = second_simulator.record(site, label, rng, duration_s=2, snr_db=snr_db)
        path = f"{label}-{number}-{take}.wav"
        soundfile.write(folder / path, samples, int(site.rate_hz))
        rows.append(f"{path},{label},site{number + 1:02d},{site.mains_hz},yes\n")
    return "".join(rows)


def write_second_dataset(folder, campaign):
    folder.mkdir()
    jobs = (delayed(write_second_site)(folder, campaign, n) for n in range(campaign.sites))
    heading = "path,label,group,mains_hz,simulated\n"
    (folder / "manifest.csv").write_text(heading + "".join(Parallel(-1)(jobs)))


@cache
def simulated(name):
    folder = Path(SCRATCH.name, name)
    write = write_second_dataset if name.startswith(SECOND) else write_dataset
    write(folder, CAMPAIGNS[name.removeprefix(SECOND)])
    return load_dataset([folder])


@cache
def prepared(name, site=None):
    if name in REAL_SETS:
        dataset = load_dataset([Path(os.environ["HISSGEAR_DATA"], "data", name)])
    else:
        entries = simulated(name).entries
        dataset = Dataset(tuple(e for e in entries if not site or e.group.endswith(f"{site:02d}")))
    return prepare(dataset, Request(sources=[name]), say=ignore)


@cache
def trained(name, site=None):
    """What `hissgear train` writes, without its own validation."""
    return Model(fit(prepared(name, site), sources=[name], score="")[1])


def scores_on(name, models):
    return [each.scores for each in evaluate(simulated(name), models, say=ignore)[0]]


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*cells):
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_scores(title, all_scores):
    def figures(scores):
        defects = [v for label, v in scores.recall().items() if scores.rules.is_defect(label)]
        return [
            scores.balanced_accuracy(),
            scores.balanced_accuracy("best_label"),
            np.mean(defects),
            scores.unknown_share(),
            scores.missed_share(),
            scores.false_alarm_share(),
            scores.calibration_error(),
        ]

    table = np.array([figures(scores) for scores in all_scores])
    *shares, calibration = table.mean(axis=0)
    cells = [f"{share:.1%}" for share in shares]
    if len(table) > 1:
        cells[0] += f" ({table[:, 0].min():.1%} to {table[:, 0].max():.1%})"
    print_row(title, *cells, f"{calibration:.3f}")


def new_sites(by=""):
    print_head("Trained on, then tested on", *COLUMNS)
    eight, new, weak = trained(f"{by}eight"), f"{by}new", f"{by}new weak"
    print_scores("8 sites; new sites", scores_on(new, [eight]))
    single = [trained(f"{by}eight", site) for site in range(1, 9)]
    print_scores("1 site (mean of 8); new sites", scores_on(new, single))
    print_scores("8 sites, -15 to 20 dB; weak", scores_on(weak, [trained(f"{by}eight weak")]))
    print_scores("8 sites; weak", scores_on(weak, [eight]))


def second():
    new_sites(SECOND)
    print_scores("Stock; new sites", scores_on(f"{SECOND}new", [hissgear.load_model()]))
    print_scores("Stock; weak", scores_on(f"{SECOND}new weak", [hissgear.load_model()]))


def stock():
    print_head("Stock model, tested on", *COLUMNS)
    print_scores("Ultrasonic; new sites", scores_on("new", [hissgear.load_model()]))
    print_scores("Ultrasonic; weak", scores_on("new weak", [hissgear.load_model()]))
    accelerometer = hissgear.load_model(hissgear_models.ACCELEROMETER)
    print_scores("Accelerometer; new sites", scores_on("new accelerometers", [accelerometer]))


def strangers():
    models = {"stock": hissgear.load_model(), "8 sites": trained("eight")}
    print_head("Stranger", *(f"{n}: {what}" for n in models for what in ("defect", "unknown")))

    def print_shares(title, results):
        shares = []
        for own in zip(*results, strict=True):
            shares += [np.mean([r.is_defect for r in own])]
            shares += [np.mean([r.verdict == "unknown" for r in own])]
        print_row(f"{title} ({len(results)})", *(f"{share:.0%}" for share in shares))

    rng = np.random.default_rng(15)
    for kind in STRANGERS:
        sites = (draw_site(rng) for _ in range(100))
        heard = ((record_stranger(site, kind, rng, duration_s=2), site.rate_hz) for site in sites)
        print_shares(kind, [[m.diagnose(*each) for m in models.values()] for each in heard])
    for kind in second_simulator.STRANGERS:
        record = partial(second_simulator.record, kind=kind, rng=rng, duration_s=2)
        sites = (second_simulator.draw_site(rng) for _ in range(100))
        heard = ((record(site, snr_db=rng.uniform(*SNR_RANGE_DB)), site.rate_hz) for site in sites)
        results = [[m.diagnose(*each) for m in models.values()] for each in heard]
        print_shares(f"{kind}, second simulator", results)
    paths = Path(os.environ["HISSGEAR_DATA"], "data/ultrasonic_strangers").glob("*.wav")
    bats = map(hissgear.open_recording, paths)
    print_shares("real bats", [[m.diagnose_recording(b) for m in models.values()] for b in bats])


def left_out(name, views):
    data = prepared(name)
    return validate(data.table, views, data.meanings, label=name, most_groups_singly=40).scores


def real():
    print_head("Data", "Recordings", "Best label", "Verdict", "ECE")
    for name in REAL_SETS:
        scores = left_out(name, candidate_views(prepared(name).table))
        shares = (f"{scores.balanced_accuracy(key):.1%}" for key in ("best_label", "verdict"))
        print_row(name, len(scores.truths), *shares, f"{scores.calibration_error():.3f}")


def with_families(families, site):
    data, provenance = prepared("eight", site), trained("eight").description.provenance
    table, view = data.table, View(0, families)
    choice = choose(table, [view])
    classifier = fit_classifier(table, choice, data.meanings, most_rows=4000, budget=None)
    recipe = table.recipes[0] if view.travels else replace(table.recipes[0], long_window_s=None)
    return Model(export(classifier, recipe, provenance, proof=table.features[0][:10]))


def families():
    print_head("Families", "Simulated, 8 sites", "Simulated, 1 site", *REAL_SETS)
    choices = [{name: 1.0} for name in TIMBRE | ENVELOPE]
    choices += [TIMBRE, ENVELOPE, TIMBRE | ENVELOPE, ENVELOPE_AND_LIKENESS]
    for weights in choices:
        models = [with_families(weights, site) for site in (None, 1, 2, 3)]
        eight, *single = (s.balanced_accuracy("best_label") for s in scores_on("new", models))
        cells = [f"{eight:.0%}", f"{np.mean(single):.0%}"]
        for name in REAL_SETS:
            offered = prepared(name).table.recipes[0].families
            own = {family: weight for family, weight in weights.items() if family in offered}
            if weights == ENVELOPE_AND_LIKENESS:
                own = weights if own == ENVELOPE else {}
            score = own and left_out(name, [View(0, own)]).balanced_accuracy("best_label")
            cells.append(f"{score:.0%}" if own else "-")
        print_row(", ".join(weights), *cells)


def main():
    parts = {part.__name__: part for part in (new_sites, second, stock, strangers, real, families)}
    os.environ["HISSGEAR_HOME"] = str(Path(SCRATCH.name, "home"))
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
