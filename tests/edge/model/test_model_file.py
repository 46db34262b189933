import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper, numpy_helper

import hissgear
import hissgear_models
from hissgear.errors import ModelError
from hissgear.features import format_1
from hissgear.features.window import Window
from hissgear.model import Model, container
from tests.signals import RATE_HZ, noise, ringing, tone

STOCK = hissgear_models.ULTRASONIC.read_bytes()
VERSION_1 = Path(__file__).parents[1] / "data" / "model-v1"


def resealed(edit):
    """The stock model, changed and given a valid checksum."""
    proto = onnx.load_from_string(STOCK)
    metadata = {entry.key: entry.value for entry in proto.metadata_props}
    del metadata[container.CHECKSUM_KEY]
    description = json.loads(metadata[container.DESCRIPTION_KEY])
    edit(proto, metadata, description)
    helper.set_model_props(proto, metadata | {container.DESCRIPTION_KEY: json.dumps(description)})
    return container.sealed(proto.SerializeToString())


@pytest.mark.parametrize(
    ("version", "recipe"), [(1, "field"), (1, "voiceprint"), (1, "spectrum"), (2, "field")]
)
def test_stored_models_give_the_results_they_gave_at_release(version, recipe):
    folder = VERSION_1.with_name(f"model-v{version}")
    model = hissgear.load_model(folder / f"{recipe}.onnx")
    expected = json.loads((folder / "expected.json").read_text())[recipe]
    assert (model.model_id, model.summary()["format_version"]) == (expected["model_id"], version)
    for name, then in expected["results"].items():
        now = model.diagnose_recording(hissgear.open_recording(folder / name))
        assert now.verdict == then["verdict"]
        assert now.probabilities == pytest.approx(then["probabilities"], abs=1e-3)


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        (ringing([0.03, 0.1, 0.107, 0.25, 0.4], 0.5), [-5.3274, -0.7024, -0.0116, 0.0981]),
        (noise() * (1 + 0.8 * tone(7)), [-6.5074, 1.1712, 0.8853, -0.0373]),
    ],
)
def test_version_1_models_keep_the_cues_that_their_limits_were_set_for(samples, expected):
    window = Window(samples, rate_hz=RATE_HZ, band_hz=(20e3, 80e3))
    measures = hissgear.load_model(VERSION_1 / "field.onnx")._cue_measures
    measures |= {"featureless": format_1.CUE_MEASURES["featureless"]}  # it has a normal class
    found = [measures[name](window) for name in ("featureless", "whistle", "slow", "beat")]
    assert found == pytest.approx(expected, abs=1e-3)


def test_the_file_is_valid_onnx_at_the_pinned_versions():
    proto = onnx.load_from_string(STOCK)
    onnx.checker.check_model(proto, full_check=True)
    assert (proto.ir_version, [each.version for each in proto.opset_import]) == (8, [17])


def test_resealing_alone_does_no_harm():
    assert Model(resealed(lambda *_: None)).labels == Model(STOCK).labels


@given(position=st.integers(0, len(STOCK) - 1), bit=st.integers(0, 7))
def test_any_flipped_bit_is_noticed(position, bit):
    damaged = bytearray(STOCK)
    damaged[position] ^= 1 << bit
    with pytest.raises(ModelError):
        Model(bytes(damaged))


@given(length=st.integers(0, len(STOCK) - 1))
def test_any_truncation_is_noticed(length):
    with pytest.raises(ModelError, match=r"site\.onnx is"):
        Model(STOCK[:length], name="site.onnx")


def point_outside(proto, *_):
    tensor = proto.graph.initializer[0]
    tensor.ClearField("raw_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="weights.bin")


def broadcast_hugely(proto, *_):
    for name, shape in [("tall", (15_000, 1)), ("wide", (1, 15_000))]:
        proto.graph.initializer.append(numpy_helper.from_array(np.ones(shape, np.float32), name))
    proto.graph.node.append(helper.make_node("Add", ["tall", "wide"], ["huge"]))
    proto.graph.output.append(helper.make_tensor_value_info("huge", onnx.TensorProto.FLOAT, None))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda _, metadata, __: metadata.update({container.VERSION_KEY: "3"}), "Upgrade hissgear"),
        (point_outside, "external data"),
        (broadcast_hugely, "memory limit"),
        (lambda proto, *_: setattr(proto.graph.node[0], "op_type", "Loop"), "operators"),
        (lambda *given: given[2]["recipe"].update(window_s=1e9), "at most 30 s"),
        (lambda *given: given[2]["recipe"].update(band_hz=[0, 1e12]), "at most 4,000,000"),
        (lambda *given: given[2]["recipe"].update(name="os"), "no recipe"),
        (lambda *given: given[2]["rules"].pop("max_map_distance"), "max_map_distance"),
        (lambda *given: given[2]["recipe"].pop("long_window_s"), "long_window_s"),
        (lambda *given: given[2]["recipe"].update(long_window_s=1e3), "long window"),
        (lambda *given: given[2].update(map_shape=[-10, -10]), "do not fit"),
        (lambda *given: given[2]["recipe"].update(band_hz=[1e3, 30e3]), "self-test"),
        (lambda *given: given[2]["self_test"].update(probabilities=[1 / 7] * 7), "self-test"),
    ],
)
def test_unsafe_or_senseless_files_are_refused(edit, message):
    with pytest.raises(ModelError, match=message):
        Model(resealed(edit))


def test_missing_and_foreign_files(tmp_path):
    (tmp_path / "other.onnx").write_bytes(helper.make_model(onnx.GraphProto()).SerializeToString())
    for name, message in [("other.onnx", "not a hissgear model"), ("gone.onnx", "cannot be read")]:
        with pytest.raises(ModelError, match=f"{name}.*{message}"):
            hissgear.load_model(tmp_path / name)
