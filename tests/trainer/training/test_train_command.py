import shutil
from collections import Counter

import numpy as np
import pytest
import soundfile

import hissgear
from hissgear_trainer import export
from hissgear_trainer.training import extraction
from tests.commands import lines, run
from tests.signals import corona, noise, sparks

RATE_HZ = 16_000
ODD_LABEL = "<script>$电晕$</script>"


def train(data, *options, recipe="voiceprint"):
    out = data.parent / "out" / "site.onnx"
    report = [] if "--report" in options else ["--no-report"]
    return run("train", data, "--out", out, "--recipe", recipe, "--json", *report, *options), out


@pytest.fixture
def data(write_data, tmp_path):
    return write_data(tmp_path / "data")


@pytest.mark.parametrize("recipe", ["field", "voiceprint", "spectrum"])
def test_a_trained_model_knows_new_recordings_even_at_another_rate(data, recipe):
    result, out = train(data, recipe=recipe)
    (summary,) = lines(result)
    assert result.exit_code == 0
    assert summary["validation"]["split"] == "leaving out each of 3 groups in turn"
    assert summary["validation"]["recordings"] == 18
    model = hissgear.load_model(out)
    assert (model.recipe.name, model.simulated) == (recipe, False)
    for source, label in [(corona, "corona"), (sparks, "sparks")]:
        samples = source(rate_hz=RATE_HZ, sensor_hz=3300, seed=777)
        assert model.diagnose(samples, RATE_HZ).verdict == label
        doubled = np.fft.irfft(np.fft.rfft(samples), 2 * len(samples))
        assert model.diagnose(doubled, 2 * RATE_HZ).best_label == label
    with pytest.raises(hissgear.HissgearError, match="sampled at 8 kHz"):
        model.diagnose(samples, 8000)


@pytest.mark.parametrize("recipe", ["field", "voiceprint", "spectrum"])
def test_without_a_normal_class_background_is_unknown(write_data, tmp_path, recipe):
    result, out = train(write_data(tmp_path / "d", labels=("corona", "sparks")), recipe=recipe)
    assert "No class is called normal" in result.stderr
    model = hissgear.load_model(out)
    for seed in range(10):
        white = noise(1, rate_hz=RATE_HZ, seed=seed)
        for background in (white, np.convolve(white, [1, 0.4, -0.8], "same")):
            assert model.diagnose(background, RATE_HZ).verdict == "unknown"


@pytest.mark.parametrize("recipe", ["voiceprint", "spectrum"])
def test_a_discharge_fainter_than_any_in_training_is_not_normal(data, recipe):
    model = hissgear.load_model(train(data, recipe=recipe)[1])
    for seed in range(5):
        faint = noise(rate_hz=RATE_HZ, seed=50 + seed)
        faint += corona(rate_hz=RATE_HZ, sensor_hz=6000, seed=seed) / 4
        assert model.diagnose(faint, RATE_HZ).verdict != "normal"


def test_the_pauses_of_a_defect_do_not_make_noise_one(data):
    for seed, path in enumerate(sorted(data.glob("*/*.wav"))):
        pause = noise(1.5, rate_hz=RATE_HZ, seed=100 + seed)
        soundfile.write(path, np.append(soundfile.read(path)[0], pause), RATE_HZ)
    result, out = train(data)
    assert "silent windows" in result.stderr
    model = hissgear.load_model(out)
    verdicts = {model.diagnose(noise(4, rate_hz=RATE_HZ, seed=n), RATE_HZ).verdict for n in (7, 8)}
    assert verdicts == {"normal"}


def test_the_model_never_replaces_a_recording(data):
    victim = data / "class0" / "g0-0.wav"
    before = victim.read_bytes()
    assert run("train", data, "--out", victim).exit_code == 1
    assert victim.read_bytes() == before


def test_the_report_stands_alone_and_keeps_labels_as_text(write_data, tmp_path):
    data = write_data(tmp_path / "data", labels=(ODD_LABEL, "sparks", "Normal"), takes=4)
    wrong = sparks(rate_hz=RATE_HZ, sensor_hz=3000, seed=555)
    soundfile.write(data / "class2" / "g0-0.wav", wrong, RATE_HZ)
    _, out = train(data, "--report", recipe="field")
    page = out.with_name("site.report.html").read_text("utf-8")
    model = hissgear.load_model(out)
    assert ODD_LABEL in model.labels
    assert model.rules.normal_label == "Normal"
    assert "<script>" not in page
    assert "http" not in page
    for part in ("class2/g0-0.wav", "Confusion matrix", "Calibration", "<td>voiceprint", "pulse 1"):
        assert part in page


def test_the_same_data_gives_the_same_file_from_cached_features(data, monkeypatch):
    first = train(data)[1].read_bytes()
    measured = []
    rows_of = extraction.rows_of

    def counted(*arguments, **options):
        measured.append(options["name"])
        return rows_of(*arguments, **options)

    monkeypatch.setattr(extraction, "rows_of", counted)
    assert train(data)[1].read_bytes() == first
    assert measured == []
    changed = data / "class2" / "g0-0.wav"
    soundfile.write(changed, noise(rate_hz=RATE_HZ, seed=999), RATE_HZ)
    assert train(data)[1].read_bytes() != first
    assert measured == [str(changed)]


def test_bad_files_and_duplicates_are_named_and_the_rest_is_trained_on(data):
    (data / "class0" / "g0-0.wav").write_bytes(b"RIFF")
    soundfile.write(data / "class0" / "g1-0.wav", np.zeros(8000), RATE_HZ)
    shutil.copy(data / "class1" / "g0-0.wav", data / "class1" / "g1-0.wav")
    shutil.copy(data / "class1" / "g2-0.wav", data / "class2" / "g2-0.wav")
    result, out = train(data)
    assert result.exit_code == 1
    assert lines(result)[0]["training"]["recordings"] == {"corona": 4, "normal": 5, "sparks": 4}
    for phrase in ("g0-0.wav is", "signal is flat", "counted once", "different labels: left out"):
        assert phrase in result.stderr
    assert out.exists()


def test_one_group_is_split_by_recording_and_says_what_that_cannot_show(write_data, tmp_path):
    result, _ = train(write_data(tmp_path / "data", groups=1, takes=2))
    assert "cannot show" in lines(result)[0]["validation"]["split"]


def test_speech_like_clips_of_unequal_length_train(tmp_path):
    rng = np.random.default_rng(0)
    for (label, pitch_hz), take in [(p, n) for p in [("lo", 300), ("hi", 900)] for n in range(5)]:
        times_s = np.arange(rng.integers(1200, 7000)) / 8000
        samples = np.sin(2 * np.pi * pitch_hz * times_s) * np.hanning(len(times_s)) / 2
        (tmp_path / "data" / label).mkdir(parents=True, exist_ok=True)
        path = tmp_path / "data" / label / f"{take}.wav"
        soundfile.write(path, samples + rng.normal(0, 0.01, len(samples)), 8000)
    result, _ = train(tmp_path / "data")
    (summary,) = lines(result)
    assert (result.exit_code, summary["carrier_hz"]) == (0, None)
    assert summary["validation"]["best_label_balanced_accuracy"] == 1


def without_rates(data):
    for path in list(data.glob("*/*.wav")):
        np.save(path.with_suffix(".npy"), soundfile.read(path)[0])
        path.unlink()
    (data / "manifest.csv").unlink()


def keep_rows(count):
    def edit(data):
        manifest = data / "manifest.csv"
        manifest.write_text("\n".join(manifest.read_text().splitlines()[: count + 1]))

    return edit


@pytest.mark.parametrize(
    ("edit", "options", "message"),
    [
        (keep_rows(6), (), "only the class 'corona'"),
        (keep_rows(7), (), "class 'sparks' has only one usable recording, "),
        (without_rates, (), "--rate"),
        (shutil.rmtree, (), "data"),
        (keep_rows(18), ("--band", 20_000, 80_000), "do not hold the band 20-80 kHz"),
        (keep_rows(18), ("--band", 20, 80), "Give --band in Hz"),
        (keep_rows(18), ("--window", 1e-5), "--window"),
        (keep_rows(18), ("--normal", "quiet"), "no class is called 'quiet'"),
    ],
)
def test_hopeless_data_gets_one_message_and_no_file(data, edit, options, message):
    edit(data)
    result, out = train(data, *options)
    assert (result.exit_code, result.stdout, result.stderr.count("error:")) == (1, "", 1)
    assert message in result.stderr.partition("error:")[2]
    assert not list(out.parent.glob("*"))


def test_a_graph_that_disagrees_is_not_written_and_the_old_model_stays(data, monkeypatch):
    _, out = train(data)
    before = out.read_bytes()
    duels = export.duels_of_each_class
    monkeypatch.setattr(export, "duels_of_each_class", lambda n: (duels(n)[0], -duels(n)[1]))
    result, _ = train(data)
    assert result.exit_code == 1
    assert "disagrees" in result.stderr
    assert out.read_bytes() == before


def test_evaluate_knows_training_data_in_any_format_and_compares_models(data, write_data):
    train(data, recipe="spectrum")[1].rename(data.parent / "other.onnx")
    _, out = train(data)
    fresh = write_data(data.parent / "fresh", seed=1)
    samples, _ = soundfile.read(data / "class0" / "g0-0.wav", dtype="int16")
    soundfile.write(fresh / "old.flac", samples, RATE_HZ)
    with (fresh / "manifest.csv").open("a") as manifest:
        manifest.write("old.flac,corona,site0\n")
    result = run(
        "evaluate", fresh, "--model", out, "--against", data.parent / "other.onnx", "--json"
    )
    candidate, current = lines(result)
    assert (candidate["recordings"], candidate["seen_in_training"]) == (19, 1)
    quiet = lines(run("diagnose", *fresh.glob("class2/*"), "--model", out, "--json"))
    assert candidate["confusion"]["normal"] == Counter(each["verdict"] for each in quiet)
    assert candidate["model_id"] != current["model_id"]
    assert "1 of these recordings were in the model's training set" in result.stderr


@pytest.mark.parametrize(
    ("folder", "recipe", "least"),
    [
        ("lab_defects", "voiceprint", 0.9375),
        ("lab_defects", "spectrum", 0.88),
        ("lab_defects", "field", 0.986),
        ("bearing_vibration", "spectrum", 0.9),
        ("bearing_vibration", "field", 0.938),
    ],
)
def test_real_recordings_leaving_one_group_out(reference_dir, tmp_path, folder, recipe, least):
    options = ["--out", tmp_path / "m.onnx", "--recipe", recipe, "--no-report", "--json"]
    (summary,) = lines(run("train", reference_dir / "data" / folder, *options))
    assert summary["validation"]["split"].startswith("leaving out each")
    assert summary["validation"]["best_label_balanced_accuracy"] >= least
