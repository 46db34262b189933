import numpy as np

from hissgear_trainer.datasets import load_dataset
from tests.edge.survey.rig import hissgear, json_lines
from tests.edge.survey.signals import RATE_HZ, discharges, loud, quiet


def confirmed(bench, label, results, substation):
    measurement = bench.measure(results, substation, bay=label)
    assert bench.post(f"/measurements/{measurement.id}/label", label=label).status_code == 200


def test_only_confirmed_labels_are_exported_grouped_by_substation(bench, data_dir, tmp_path):
    confirmed(bench, "-ve corona", loud(), "Köln; 2")
    bench.measure(loud(), "Köln; 2")
    confirmed(bench, "normal", quiet(), "KÖLN; 2")
    confirmed(bench, "normal", quiet(), "../../Süd")
    [summary] = json_lines("export", "--data-dir", data_dir, "--out", tmp_path / "out")
    assert (summary["labels"], summary["unconfirmed"]) == ({"-ve corona": 1, "normal": 2}, 1)

    entries = load_dataset([tmp_path / "out"]).entries
    assert sorted((entry.label, entry.group) for entry in entries) == [
        ("-ve corona", "Köln; 2"),
        ("normal", "../../Süd"),
        ("normal", "Köln; 2"),
    ]
    recording = next(entry for entry in entries if entry.label == "-ve corona").open()
    assert (recording.rate_hz, recording.segment_lengths) == (RATE_HZ, (2 * RATE_HZ,))
    played = np.roll(discharges(1), RATE_HZ // 2)  # the first window is the tap's
    assert np.corrcoef(next(recording.blocks(0, RATE_HZ)), played)[0, 1] > 0.999999


def test_a_models_own_verdicts_are_never_exported(bench, data_dir, tmp_path):
    bench.measure(loud())
    outcome = hissgear("export", "--data-dir", data_dir, "--out", tmp_path / "out")
    assert outcome.exit_code == 1
    assert "confirm" in outcome.stderr
    assert not (tmp_path / "out").exists()


def test_a_lost_clip_is_reported_and_the_rest_goes_on(bench, data_dir, tmp_path):
    confirmed(bench, "floating", loud(), "North")
    next(data_dir.glob("clips/*")).write_bytes(b"fLaC")
    confirmed(bench, "normal", quiet(), "North")
    outcome = hissgear("export", "--data-dir", data_dir, "--out", tmp_path / "out")
    assert outcome.exit_code == 1
    assert "measurement 1 is left out" in outcome.stderr
    assert [entry.label for entry in load_dataset([tmp_path / "out"]).entries] == ["normal"]


def test_an_earlier_export_is_not_overwritten(bench, data_dir, tmp_path):
    confirmed(bench, "floating", loud(), "North")
    (manifest := tmp_path / "manifest.csv").write_text("edited")
    outcome = hissgear("export", "--data-dir", data_dir, "--out", tmp_path)
    assert (outcome.exit_code, manifest.read_text()) == (1, "edited")
