"""Loading a model, and diagnosing with it."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

import hissgear_models
from hissgear.arrays import Samples
from hissgear.diagnosis import Diagnosis
from hissgear.errors import ModelError, UnsuitableSignalError
from hissgear.features import format_1, measurement
from hissgear.features.mains import NOMINAL_HZ
from hissgear.features.strangeness import CUES
from hissgear.model import container
from hissgear.model.description import Description
from hissgear.model.graph import Graph
from hissgear.model.self_test import features_agree, probe_features
from hissgear.trust.evidence import Evidence
from hissgear.trust.judgement import judge, unjudged
from hissgear.trust.second_look import with_second_look

if TYPE_CHECKING:
    from hissgear.recordings import Recording

PARTIAL_BAND = "partial_band"
ClipLevels = tuple[float, float] | None


class Model:
    """A model that has passed its checksum and its self-test. Threads may share one."""

    def __init__(self, content: bytes, *, name: str = "the model") -> None:
        checksum, self.format_version, text = container.unseal(content, name=name)
        self.model_id = checksum[:12]
        self._name = name
        try:
            self.description = Description.from_json(text, format_version=self.format_version)
        except (ValueError, TypeError, KeyError, AttributeError, ArithmeticError) as error:
            raise ModelError(
                f"{name} has settings that cannot be used: {error}.\nTrain it again."
            ) from error
        self.recipe, self.rules = self.description.recipe, self.description.rules
        self.labels, self.simulated = self.rules.labels, self.rules.simulated
        older = format_1.CUE_MEASURES if self.format_version == 1 else {}
        self._cue_measures = {
            name: older.get(name, CUES[name].measure) for name in self.rules.cue_limits
        }
        self.map_shape = self.description.map_shape
        self.map_labels = tuple(self.labels[index] for index in self.description.map_classes)
        try:
            self._graph = Graph(content, feature_count=self.recipe.feature_count)
        except Exception as error:  # onnxruntime's exceptions share no narrower base
            raise ModelError(
                f"{name} has a graph that onnxruntime cannot run, or not within its memory limit.\n"
                "Upgrade onnxruntime, or train the model again."
            ) from error
        self.self_test()

    def self_test(self) -> None:
        """Raises ModelError unless this machine computes what the trainer's did."""
        expected = self.description.self_test
        failure = ModelError(
            f"{self._name} fails its self-test on this machine.\n"
            "Reinstall hissgear, or train the model again with this release."
        )
        try:
            features = np.array(expected.features, np.float32)
            probabilities = self._graph.run(features[None])[0][0]
            passes = np.allclose(probabilities, expected.probabilities, rtol=0, atol=1e-3)
            passes = passes and features_agree(probe_features(self.recipe), features)
        except Exception as error:
            raise failure from error
        if not passes:
            raise failure

    def summary(self) -> dict[str, Any]:
        provenance = asdict(self.description.provenance)
        del provenance["fingerprints"]
        return {
            "model_id": self.model_id,
            "labels": list(self.labels),
            "recipe": self.recipe.name,
            "format_version": self.format_version,
            "simulated_model": self.simulated,
            "harmless_labels": list(self.rules.harmless_labels),
            **asdict(self.recipe),
            "training": provenance,
        }

    def is_defect(self, label: str | None) -> bool:
        return self.rules.is_defect(label)

    def window_samples(self, rate_hz: float) -> int:
        return self.recipe.window_samples(rate_hz)

    def check_rate(self, rate_hz: float, name: str = "the signal") -> None:
        measurement.check_rate(self.recipe, rate_hz, name=name)

    def diagnose(
        self,
        samples: ArrayLike,
        rate_hz: float,
        *,
        mains_hz: float | None = None,
        clip_levels: ClipLevels = None,
    ) -> Diagnosis:
        """Judge one channel of any length, in any unit. Without `mains_hz`, it is found."""
        signal = _one_channel(samples)
        rate_hz = _one_number(rate_hz)
        self.check_rate(rate_hz)
        measurement.check_duration(self.recipe, len(signal), rate_hz, name="the signal")
        windows = measurement.signal_windows(signal, self.window_samples(rate_hz))
        long_windows = measurement.long_signal_windows(self.recipe, signal, rate_hz)
        return self._gather(windows, long_windows, rate_hz, mains_hz, clip_levels)

    def diagnose_recording(
        self,
        recording: "Recording",
        *,
        mains_hz: float | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> Diagnosis:
        """Judge a file from all its windows, streaming it. `progress(1)` follows each window."""
        windows = measurement.recording_windows(self.recipe, recording)
        long_windows = measurement.long_recording_windows(self.recipe, recording)
        rate_hz, clip_levels = recording.require_rate_hz(), recording.clip_levels
        return self._gather(windows, long_windows, rate_hz, mains_hz, clip_levels, progress)

    def _gather(
        self,
        windows: Iterable[Samples],
        long_windows: Iterable[Samples],
        rate_hz: float,
        mains_hz: float | None,
        clip_levels: ClipLevels,
        progress: Callable[[int], object] | None = None,
    ) -> Diagnosis:
        if mains_hz not in (None, *NOMINAL_HZ):
            raise UnsuitableSignalError(f"mains_hz is {mains_hz}.\nGive 50 or 60, or leave it out.")
        evidence = Evidence(self)
        for samples in windows:
            evidence.add(self.diagnose_window(samples, rate_hz, mains_hz, clip_levels))
            if progress:
                progress(1)
        looks = (
            self.diagnose_window(each, rate_hz, mains_hz, clip_levels) for each in long_windows
        )
        return with_second_look(evidence, looks)

    def diagnose_window(
        self, samples: Samples, rate_hz: float, mains_hz: float | None, clip_levels: ClipLevels
    ) -> Diagnosis:
        """One window, or one long window, at a rate that has been checked. It has no reasons."""
        measured, flaws = measurement.measure(
            self.recipe,
            samples,
            rate_hz=float(rate_hz),
            mains_hz=mains_hz,
            clip_levels=clip_levels,
            cue_measures=self._cue_measures,
        )
        if measured is None:
            return unjudged(self.rules, flaws)
        probabilities, neurons, distances = self._graph.run(measured.features[None])
        window = measured.window
        found_hz = window.found_mains_hz
        return judge(
            self.rules,
            probabilities[0].tolist(),
            map_distance=float(distances[0]),
            cues=measured.cues,
            flaws=flaws,
            contradicts_mains=bool(found_hz and mains_hz and found_hz != mains_hz),
            remarks=[PARTIAL_BAND] if window.heard_band_hz != self.recipe.band_hz else [],
            indicators=measured.indicators,
            mains_hz=found_hz or mains_hz,
            band_hz=window.heard_band_hz,
            neuron=divmod(int(neurons[0]), self.map_shape[1]),
        )


def _one_number(rate_hz: Any) -> float:
    array = np.asarray(rate_hz)  # a MAT file's scalars come as 1 by 1 arrays
    if array.size != 1 or array.dtype.kind not in "fiu":
        raise UnsuitableSignalError(f"rate_hz is {rate_hz!r}.\nGive the sample rate as a number.")
    return float(array.item())


def _one_channel(samples: ArrayLike) -> Samples:
    try:
        array = np.asarray(samples)
    except ValueError as error:
        raise UnsuitableSignalError("the signal is ragged.\nGive one channel.") from error
    if array.dtype.kind not in "fiu" or sum(length != 1 for length in array.shape) > 1:
        raise UnsuitableSignalError(
            f"the signal has shape {array.shape} and type {array.dtype}.\n"
            "Give one channel of real numbers, such as samples[:, 0]."
        )
    if array.dtype == np.float32:
        return np.ascontiguousarray(array.reshape(-1))
    with np.errstate(over="ignore"):
        return array.reshape(-1).astype(np.float32)


def load_model(path: str | PathLike[str] | None = None) -> Model:
    """Load a model file or, with no argument, the stock model. Raises ModelError."""
    file = hissgear_models.ULTRASONIC if path is None else Path(path)
    try:
        with file.open("rb") as stream:
            content = stream.read(container.MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ModelError(
            f"{file} cannot be read: {error.strerror}.\nCheck the model's path and permissions."
        ) from error
    return Model(content, name=str(file))
