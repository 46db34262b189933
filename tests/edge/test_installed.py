import itertools
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
import soundfile
from click.testing import CliRunner

import hissgear
from hissgear.cli import cli
from hissgear.errors import ModelError
from hissgear.installed import InstalledModels, ModelInUse
from hissgear.model import container
from hissgear_models import ULTRASONIC
from tests.deploy.programs import running


def edited(edit):
    """The stock model with a change, and a checksum that is right for it."""
    model = onnx.load(ULTRASONIC)
    entries = {entry.key: entry.value for entry in model.metadata_props}
    del entries[container.CHECKSUM_KEY]
    description = json.loads(entries[container.DESCRIPTION_KEY])
    edit(model, entries, description)
    entries[container.DESCRIPTION_KEY] = json.dumps(description)
    onnx.helper.set_model_props(model, entries)
    return container.sealed(model.SerializeToString())


def marked(mark):
    """A model that is told from the others by its labels."""

    def edit(model, entries, description):
        labels = description["rules"]["labels"]
        labels[labels.index("vibration")] = mark

    return edited(edit)


def flipped():
    content = bytearray(ULTRASONIC.read_bytes())
    content[len(content) // 3] ^= 1
    return bytes(content)


def foreign():
    model = onnx.load(ULTRASONIC)
    del model.metadata_props[:]
    return model.SerializeToString()


def too_new(model, entries, description):
    entries[container.VERSION_KEY] = str(container.FORMAT_VERSION + 1)


def external(model, entries, description):
    tensor = model.graph.initializer[0]
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="weights.bin")


def endless_window(model, entries, description):
    description["recipe"]["window_s"] = 1e6


def greedy_graph(model, entries, description):
    """Two small vectors whose sum broadcasts to 900 MB."""
    for name, shape in (("column", (15_000, 1)), ("row", (1, 15_000))):
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.zeros(shape, "f4"), name))
    last = next(node for node in model.graph.node if "map_distance" in node.output)
    last.output[0] = "distance"
    make = onnx.helper.make_node
    model.graph.node.append(make("Add", ["column", "row"], ["square"]))
    model.graph.node.append(make("ReduceSum", ["square"], ["zero"], keepdims=0))
    model.graph.node.append(make("Add", ["distance", "zero"], ["map_distance"]))


def wrong_answer(model, entries, description):
    description["self_test"]["probabilities"][0] += 0.1


BAD_FILES = {
    "empty": (lambda: b"", "empty"),
    "truncated": (lambda: ULTRASONIC.read_bytes()[:-1000], "cut short"),
    "one bit flipped": (flipped, "damaged"),
    "text": (lambda: b"<html>404</html>", "not a hissgear model"),
    "foreign": (foreign, "hissgear model|damaged"),
    "too new": (lambda: edited(too_new), "newer"),
    "external data": (lambda: edited(external), "external data"),
    "endless window": (lambda: edited(endless_window), "settings that cannot be used"),
    "greedy graph": (lambda: edited(greedy_graph), "self-test|memory"),
    "wrong answer": (lambda: edited(wrong_answer), "self-test"),
}


@pytest.fixture
def files(tmp_path):
    for mark in "abc":
        (tmp_path / f"{mark}.onnx").write_bytes(marked(mark))
    return {mark: tmp_path / f"{mark}.onnx" for mark in "abc"}


@pytest.fixture
def data_dir(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def model(data_dir):
    return lambda *words: CliRunner().invoke(
        cli, ["model", *map(str, words), "--data-dir", str(data_dir)]
    )


def mark_of(labels):
    return next((label for label in labels if len(label) == 1), "stock")


def in_use(data_dir):
    return mark_of(ModelInUse(model_path=None, data_dir=data_dir).current().labels)


def stored(data_dir, path):
    return data_dir / "models" / f"{hissgear.load_model(path).model_id}.onnx"


def test_show_gives_the_stock_model_and_writes_nothing(model, data_dir):
    shown = json.loads(model("show", "--json").stdout)
    stock = hissgear.load_model()
    assert shown["model_id"] == stock.model_id
    assert (shown["labels"], shown["recipe"]) == (list(stock.labels), "field")
    assert "no previous model" in model("rollback").stderr
    assert not data_dir.exists()


def test_install_keeps_one_previous_model_and_rollback_exchanges_them(model, files, data_dir):
    steps = [("a", "a"), (None, "stock"), (None, "a"), ("b", "b"), ("c", "c"), ("c", "c")]
    for mark, expected in [*steps, (None, "b"), (None, "c")]:
        result = model("install", files[mark], "--json") if mark else model("rollback", "--json")
        assert mark_of(json.loads(result.stdout)["labels"]) == in_use(data_dir) == expected
    assert set(data_dir.rglob("*.onnx")) == {stored(data_dir, files[mark]) for mark in "bc"}


def test_the_id_comes_from_the_content_and_the_copy_outlives_the_stick(model, files, tmp_path):
    ids = [json.loads(model("install", files[mark], "--json").stdout)["model_id"] for mark in "ab"]
    renamed = files["a"].rename(tmp_path / "other name")
    assert json.loads(model("install", renamed, "--json").stdout)["model_id"] == ids[0] != ids[1]
    renamed.unlink()
    assert ids[0] in model("show").stdout


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_is_refused_and_nothing_changes(model, files, data_dir, tmp_path, kind):
    model("install", files["a"])
    model("install", files["b"])
    before = {path: path.read_bytes() for path in (data_dir / "models").iterdir()}
    make, reason = BAD_FILES[kind]
    (tmp_path / "new.onnx").write_bytes(make())
    result = model("install", tmp_path / "new.onnx")
    assert (result.exit_code, result.stdout) == (1, "")
    assert re.match(rf"error: \S*new\.onnx .*({reason})", result.stderr)
    assert {path: path.read_bytes() for path in (data_dir / "models").iterdir()} == before


@pytest.mark.parametrize("damage", ["cut", "deleted", "swapped", "record cut", "record deleted"])
def test_damage_is_an_error_never_the_stock_model_and_an_install_repairs_it(
    model, files, data_dir, damage
):
    model("install", files["a"])
    path = (
        data_dir / "models/installed.json" if "record" in damage else stored(data_dir, files["a"])
    )
    if "deleted" in damage:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:20] if "cut" in damage else marked("b"))
    with pytest.raises(ModelError, match="hissgear model install"):
        in_use(data_dir)
    assert model("install", files["a"]).exit_code == 0
    assert in_use(data_dir) == "a"


def test_a_damaged_model_never_displaces_a_good_one(model, files, data_dir):
    for mark in "ab":
        model("install", files[mark])
    stored(data_dir, files["b"]).write_bytes(b"")
    model("install", files["c"])
    assert model("rollback").exit_code == 0
    assert in_use(data_dir) == "a"
    stored(data_dir, files["c"]).write_bytes(b"")
    assert "the current one stays" in model("rollback").stderr
    assert in_use(data_dir) == "a"


def test_a_record_of_version_1_opens_and_a_newer_one_is_refused(files, data_dir):
    path = stored(data_dir, files["a"])
    path.parent.mkdir(parents=True)
    files["a"].rename(path)
    record = f'{{"version": 1, "current": "{path.stem}", "previous": "stock"}}'
    (path.parent / "installed.json").write_text(record)
    assert in_use(data_dir) == "a"
    (path.parent / "installed.json").write_text('{"version": 2}')
    with pytest.raises(ModelError, match="newer hissgear"):
        in_use(data_dir)


def test_a_model_in_memory_outlasts_an_unloadable_one_and_says_so(files, data_dir, caplog):
    models = ModelInUse(model_path=None, data_dir=data_dir)
    first = models.current()
    InstalledModels(data_dir).install(files["a"])
    stored(data_dir, files["a"]).write_bytes(b"")
    assert models.current() is models.current() is first
    assert first.model_id in models.problem
    assert len(caplog.records) == 1
    InstalledModels(data_dir).install(files["a"])
    assert (mark_of(models.current().labels), models.problem) == ("a", None)


def test_a_named_file_wins_over_the_installed_model(model, files, data_dir):
    model("install", files["a"])
    assert mark_of(ModelInUse(model_path=files["b"], data_dir=data_dir).current().labels) == "b"


def test_installs_at_the_same_time_leave_two_working_models(files, data_dir):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(InstalledModels(data_dir).install, [*files.values()] * 4))
    assert in_use(data_dir) != mark_of(InstalledModels(data_dir).rollback().labels) != "stock"


def test_a_model_that_does_not_suit_the_sensor_is_reported(model, files):
    result = model("install", files["a"], "--rate", 8000, "--json")
    assert "does not suit the sensor" in result.stderr
    assert "8 kHz" in json.loads(result.stdout)["rate_problem"]
    assert model("show", "--rate", 250_000).stderr == ""


def test_a_running_monitor_changes_model_between_windows(model, files, data_dir, tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.05, 250_000)
    soundfile.write(tmp_path / "noise.wav", noise, 250_000)
    command = (sys.executable, "-m", "hissgear")
    with running(*command, "emulate", tmp_path / "noise.wav", "--speed", "10") as board:
        port = board.stdout.readline().strip()
        with running(*command, "monitor", port, "--json", "--data-dir", data_dir) as monitor:
            windows = (line for line in map(json.loads, monitor.stdout) if "verdict" in line)
            starts = []
            for mark, words in [
                ("stock", ["show"]),
                ("a", ["install", files["a"]]),
                ("stock", ["rollback"]),
            ]:
                model(*words)
                for window in itertools.islice(windows, 2000):
                    starts.append(window["start_sample"])
                    if mark_of(window["probabilities"]) == mark:
                        break
                assert mark_of(window["probabilities"]) == mark
    assert set(np.diff(starts)) == {hissgear.load_model().window_samples(250_000)}


# Forks one install for each line that it runs in the two modules that write, and kills it there.
KILLER = """
import os, shutil, signal, sys, itertools
from pathlib import Path
from hissgear import atomic, installed

start, model, out = map(Path, sys.argv[1:])
installed.load_model()  # so that no child repeats the imports
for step in itertools.count():
    data_dir = shutil.copytree(start, out / str(step))
    if os.fork() == 0:
        lines = itertools.count()
        def trace(frame, event, argument):
            if frame.f_code.co_filename not in (atomic.__file__, installed.__file__):
                return None
            if event == "line" and next(lines) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return trace
        sys.settrace(trace)
        installed.InstalledModels(data_dir).install(model)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.wait()[1])
    if status != -signal.SIGKILL:
        sys.exit(status)
"""


@pytest.mark.parametrize(("earlier", "old"), [("", "stock"), ("ab", "b")])
def test_a_kill_at_any_line_leaves_the_old_model_or_the_new(
    files, data_dir, tmp_path, earlier, old
):
    data_dir.mkdir()
    for mark in earlier:
        InstalledModels(data_dir).install(files[mark])
    out = tmp_path / "killed"
    subprocess.run([sys.executable, "-c", KILLER, data_dir, files["c"], out], check=True)

    folders = sorted(out.iterdir(), key=lambda folder: int(folder.name))
    assert len(folders) > 50
    assert [mark for mark, _ in itertools.groupby(map(in_use, folders))] == [old, "c"]
    states = {(in_use(f), *sorted(path.suffix for path in f.rglob("*"))): f for f in folders}
    for folder in states.values():
        InstalledModels(folder).install(files["c"])
        assert mark_of(InstalledModels(folder).rollback().labels) == old
        assert not list(folder.rglob("*.partial"))
