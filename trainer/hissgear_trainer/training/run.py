"""The whole of training, in order."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hissgear.arrays import Band
from hissgear.diagnosis import BAD_SIGNAL, NORMAL, UNKNOWN
from hissgear.features.field import MIN_RHYTHM_S, Field
from hissgear.features.flaws import COARSE
from hissgear.features.recipe import Recipe
from hissgear.model.description import Provenance
from hissgear.units import hertz, hertz_range, seconds
from hissgear_trainer import fingerprints, workers
from hissgear_trainer.datasets import Dataset, DatasetError
from hissgear_trainer.export import export
from hissgear_trainer.planning import field, spectrum, voiceprint
from hissgear_trainer.planning.outline import Outline
from hissgear_trainer.training.calibration import NO_SILENCE_LIMIT
from hissgear_trainer.training.classifier import (
    SUPPORT_VECTOR_BUDGET,
    Classifier,
    Meanings,
    fit_classifier,
)
from hissgear_trainer.training.corpus import Corpus
from hissgear_trainer.training.inventory import outline_of
from hissgear_trainer.training.pauses import mark_pauses
from hissgear_trainer.training.selection import choose
from hissgear_trainer.training.table import Table
from hissgear_trainer.training.validation import Validation, validate
from hissgear_trainer.training.views import candidate_views

MOST_ROWS = 12_000
LEAST_HEARD_SHARE = 0.4
FEWEST_BAND_PERIODS = 16
_PLANNERS = {"field": field, "voiceprint": voiceprint, "spectrum": spectrum}


@dataclass(frozen=True, kw_only=True)
class Request:
    sources: Sequence[str]
    """Names of the data sets, for the model's provenance."""
    recipe: str = "field"
    band_hz: Band | None = None
    window_s: float | None = None
    normal_name: str = NORMAL
    harmless_names: Sequence[str] = ()
    recoloured_windows: int = 3000


@dataclass(frozen=True)
class Prepared:
    corpus: Corpus
    outline: Outline
    table: Table
    meanings: Meanings


@dataclass(frozen=True)
class Trained:
    prepared: Prepared
    validation: Validation
    classifier: Classifier
    content: bytes
    """The model file."""


def _candidates(name: str, outline: Outline) -> list[Recipe]:
    low_hz, high_hz = outline.band_hz or (0, 0)
    if low_hz + LEAST_HEARD_SHARE * (high_hz - low_hz) > outline.rate_hz / 2:
        raise DatasetError(
            f"recordings sampled at {hertz(outline.rate_hz)} do not hold the band "
            f"{hertz_range((low_hz, high_hz))}.\nChoose a --band below half the sample rate."
        )
    if outline.band_hz and (high_hz - low_hz) * outline.min_duration_s < FEWEST_BAND_PERIODS:
        raise DatasetError(
            f"the band {hertz_range(outline.band_hz)} is too narrow for these windows.\n"
            "Give --band in Hz, such as --band 20000 80000."
        )
    try:
        recipes: list[Recipe] = _PLANNERS[name].candidates(outline)
    except ValueError as error:
        raise DatasetError(
            f"the {name} recipe cannot use {seconds(outline.window_s)} windows at "
            f"{hertz(outline.rate_hz)}: {error}.\n"
            "Check the sample rate, or choose another --window or --band."
        ) from error
    return recipes


def describe_choice(recipe: Recipe, classifier: Classifier) -> str:
    choice = classifier.choice
    parts = [recipe.describe()]
    if families := choice.view.describe_families():
        parts.append(f"family weights {families}")
    if classifier.svm is not None:
        parts.append(f"C {choice.kernel.cost:g}, gamma {choice.kernel.gamma:g}")
    return "; ".join(parts)


def _meanings(corpus: Corpus, labels: Sequence[str], request: Request) -> Meanings:
    known = {label.casefold() for label in labels}
    for name in {request.normal_name, *request.harmless_names} - {NORMAL}:
        if name.casefold() not in known:
            raise DatasetError(f"no class is called {name!r}.\nChoose one of: {', '.join(labels)}.")
    meanings = Meanings.of(
        labels,
        normal_name=request.normal_name,
        harmless_names=request.harmless_names,
        simulated=any(entry.simulated for entry in corpus.entries),
        tolerated_flaws=corpus.tolerated_flaws,
    )
    if meanings.normal_label is None:
        corpus.note(
            "No class is called normal, so background noise will be `unknown`. "
            "If one class is the quiet one, name it with --normal."
        )
    for label in labels:
        if label.casefold() in (UNKNOWN, BAD_SIGNAL):
            corpus.note(f"The class {label} has the name of a verdict, so it raises no alarm.")
    if meanings.normal_label and set(corpus.tolerated_flaws) - {COARSE}:
        corpus.note(f"A stuck or heavily clipped window is never called {meanings.normal_label}.")
    return meanings


def _data_kind(corpus: Corpus) -> str:
    kinds = {entry.simulated for entry in corpus.entries}
    return "partly simulated" if len(kinds) == 2 else "simulated" if True in kinds else "recorded"


def prepare(dataset: Dataset, request: Request, *, say: Callable[[str], None]) -> Prepared:
    """Read the recordings, settle on candidate settings, and measure under each."""
    corpus = Corpus(list(dataset.entries), say, request.recoloured_windows)
    for line in dataset.notes:
        corpus.note(line)
    corpus.take_inventory()
    outline = outline_of(
        corpus.entries, corpus.facts, band_hz=request.band_hz, window_s=request.window_s
    )
    recipes = _candidates(request.recipe, outline)
    if isinstance(recipes[0], Field) and not recipes[0].has_rhythm:
        corpus.note(
            "The cycle, flight and succession families drop out: they need recordings of "
            f"{seconds(MIN_RHYTHM_S)} or more, sampled at 4 kHz or more."
        )
    table = corpus.measure(recipes)
    workers.trim_cache()
    meanings = _meanings(corpus, table.labels, request)
    table = mark_pauses(table, meanings.harmless_labels)
    if pauses := np.count_nonzero(~table.as_recorded().teaches):
        corpus.note(f"{pauses} silent windows in recordings of defects are not learnt from.")
    return Prepared(corpus, outline, table, meanings)


def fit(prepared: Prepared, *, sources: Sequence[str], score: str) -> tuple[Classifier, bytes]:
    """The classifier that validation favours, fitted on everything, and its model file."""
    table, corpus = prepared.table, prepared.corpus
    choice = choose(table, candidate_views(table))
    classifier = fit_classifier(
        table, choice, prepared.meanings, most_rows=MOST_ROWS, budget=SUPPORT_VECTOR_BUDGET
    )
    silence_limits = classifier.rules.cue_limits.get("featureless", ())
    for label, limit in zip(table.labels, silence_limits, strict=False):
        if limit == NO_SILENCE_LIMIT:
            corpus.note(f"{label} is as steady as noise, so like noise will be given its name.")
    recipe = table.recipes[choice.view.recipe]
    if choice.view.travels:
        recipe = field.for_envelope_alone(recipe, prepared.outline)
    else:  # timbre gains nothing from a long window, and has not learnt from any
        recipe = replace(recipe, long_window_s=None)
    provenance = Provenance(
        sources=tuple(sources),
        recordings=dict(sorted(Counter(entry.label for entry in corpus.entries).items())),
        groups=len({entry.group for entry in corpus.entries} - {None}),
        settings=describe_choice(recipe, classifier),
        validation=score,
        fingerprints=fingerprints.pack(each.digest for each in corpus.facts),
    )
    proof = table.features[choice.view.recipe]
    return classifier, export(classifier, recipe, provenance, proof=proof)


def train(dataset: Dataset, request: Request, *, say: Callable[[str], None]) -> Trained:
    prepared = prepare(dataset, request, say=say)
    table = prepared.table
    validation = validate(table, candidate_views(table), prepared.meanings, label="Validating")
    say("Fitting")
    kind = _data_kind(prepared.corpus)
    score = f"{validation.scores.headline()} ({kind} data), {validation.split}"
    return Trained(prepared, validation, *fit(prepared, sources=request.sources, score=score))


def validate_voiceprint(prepared: Prepared) -> Validation | None:
    """The first paper's recipe on the same recordings and folds, if it can use them."""
    try:
        recipes = _candidates("voiceprint", prepared.outline)
    except DatasetError:
        return None
    table = prepared.corpus.measure_again(recipes, label="Measuring voiceprints to compare")
    if table is None:
        return None
    return validate(table, candidate_views(table), prepared.meanings, label="Validating them")
