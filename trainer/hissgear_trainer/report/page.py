"""What the training report says."""

from collections import Counter
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from hissgear.model import Model
from hissgear_trainer.report.figures import as_address, draw_calibration
from hissgear_trainer.scores import wilson_interval
from hissgear_trainer.som.drawing import draw_map
from hissgear_trainer.training.run import Trained, validate_voiceprint

SUSPECT_CONFIDENCE = 0.8
MOST_SUSPECTS = 50


@dataclass(frozen=True)
class Suspect:
    file: str
    label: str
    sounds_like: str | None
    confidence: float


def _suspects(trained: Trained) -> list[Suspect]:
    """Recordings that a model which never heard them puts firmly in another class."""
    validation = trained.validation
    suspects = [
        Suspect(f"{entry.path.parent.name}/{entry.path.name}", entry.label, each.best_label, sure)
        for number, each in zip(validation.recordings, validation.scores.diagnoses, strict=True)
        if each.best_label != (entry := trained.prepared.corpus.entries[number]).label
        and (sure := each.confidence) >= SUSPECT_CONFIDENCE
    ]
    return sorted(suspects, key=lambda suspect: -suspect.confidence)[:MOST_SUSPECTS]


def _classes(trained: Trained) -> list[tuple[str, int, int, float]]:
    """Each label with its recordings, groups and seconds."""
    pairs = list(zip(trained.prepared.corpus.entries, trained.prepared.corpus.facts, strict=True))
    rows = []
    for label in trained.prepared.table.labels:
        own = [(entry, facts) for entry, facts in pairs if entry.label == label]
        groups = {entry.group for entry, _ in own} - {None}
        rows.append((label, len(own), len(groups), sum(facts.total_s for _, facts in own)))
    return rows


def render_report(trained: Trained, model: Model, *, name: str) -> str:
    scores = trained.validation.scores
    confusion = scores.confusion()
    given = sum(confusion.values(), Counter[str]())
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["percent"] = lambda share: "-" if share is None else f"{share:.1%}"
    return environment.get_template("report.html").render(
        name=name,
        model=model,
        provenance=model.description.provenance,
        classes=_classes(trained),
        notes=trained.prepared.corpus.notes,
        suspects=_suspects(trained),
        split=trained.validation.split,
        scores=scores,
        confusion=confusion,
        verdicts=[*model.labels, *(each for each in given if each not in model.labels)],
        interval=wilson_interval,
        choice=trained.classifier.choice,
        recipes=trained.prepared.table.recipes,
        voiceprint=validate_voiceprint(trained.prepared) if model.recipe.name == "field" else None,
        calibration=as_address(draw_calibration(scores)),
        map=as_address(draw_map(trained.classifier.som, class_names=model.labels)),
    )
