import json
import re

import numpy as np
import pytest
from click.testing import CliRunner

from hissgear.cli import cli
from hissgear_trainer.reproduction import spectrum_paper, voiceprint_paper
from hissgear_trainer.reproduction.records import Features, real_records
from hissgear_trainer.reproduction.results import Score
from hissgear_trainer.reproduction.solvers import compare_solvers


def memorisable(methods, labels, *, per_group):
    """Classes lie far apart within a group, and swap places between the two groups."""
    classes = np.tile(np.arange(2), 2 * per_group)
    groups = np.repeat([0, 1], 2 * per_group)
    rows = np.random.default_rng(0).normal(10.0 * (classes ^ groups)[:, None], 1, (len(groups), 3))
    return Features(dict.fromkeys(methods, rows), np.array(labels)[classes], groups.astype(str))


def test_a_score_has_students_interval():
    score = Score.of([0.8, 0.9, 1.0])
    assert (score.mean, score.margin) == pytest.approx((90, 4.303 * 10 / 3**0.5), rel=1e-3)
    words = [score.versus(Score(mean, 1)) for mean in (50, 80, 120)]
    assert words == ["above", "level with", "below"]


def test_both_solvers_find_one_solution():
    classes = np.arange(260) % 3
    rows = np.random.default_rng(1).normal(classes[:, None], 1.5, (260, 5))
    result = compare_solvers(rows[:60], classes[:60], rows[60:])
    assert result.objective_gap < 1e-4
    assert result.same_verdicts > 0.98


@pytest.mark.parametrize("simulated", [True, False])
def test_the_first_papers_unseen_group_is_unseen(simulated):
    features = memorisable(voiceprint_paper.METHODS, ["a", "b"], per_group=40)
    table = voiceprint_paper.accuracy_table(features, range(2), simulated=simulated)
    for _, halves, unseen in table.rows:
        assert unseen.mean == 0
        assert (halves.mean == 100) == simulated  # real halves mix the groups


def test_the_second_papers_real_trials_leave_a_group_out():
    features = memorisable(spectrum_paper.METHODS, ["normal", "fault"], per_group=2)
    trials = spectrum_paper.run_trials(features, range(1), simulated=False)
    assert len(trials) == 4 * len(spectrum_paper.SHARES_PERCENT)
    assert all((trial.verdicts != trial.truth).all() for (trial,) in trials.values())


def test_repeated_real_records_count_once(reference_dir):
    folder = reference_dir / "data" / "lab_defects"
    assert len(real_records(folder, duration_s=0.02, least_per_class=40)) == 230 - 12


@pytest.mark.parametrize("has_files", [False, True])
def test_missing_or_partial_data_is_one_clear_error(tmp_path, has_files):
    for label in ("a", "b")[: 2 * has_files]:
        (tmp_path / "lab_defects").mkdir(exist_ok=True)
        np.save(tmp_path / "lab_defects" / label, np.arange(1e4) * ord(label))
        (tmp_path / "lab_defects" / "manifest.csv").write_text(
            "path,label,rate_hz\na.npy,a,500000\nb.npy,b,500000\n"
        )
    out = tmp_path / "out"
    result = CliRunner().invoke(cli, ["reproduce", "--data", str(tmp_path), "--out", str(out)])
    assert result.exit_code == 1
    assert re.match(r"error: .*lab_defects", result.stderr)
    assert not out.exists()


@pytest.mark.slow
@pytest.mark.parametrize("real", [False, True])
def test_the_command_writes_the_page_and_its_figures(tmp_path, request, real):
    data = str(request.getfixturevalue("reference_dir")) if real else None
    arguments = ["reproduce", "--seeds", "2", "--json", "--out", str(tmp_path)]
    result = CliRunner().invoke(cli, arguments, env={"HISSGEAR_DATA": data})
    assert result.exit_code == 0, result.output
    tables = [json.loads(line) for line in result.stdout.splitlines()]
    assert sorted(table["simulated"] for table in tables) == [False] * 3 * real + [True] * 3
    page = (tmp_path / "reproduction.md").read_text("utf-8")
    assert page.count("(real data)") == 3 * real
    pictures = re.findall(r"\((figures/.*?)\)", page)
    assert len(pictures) == 3
    assert all((tmp_path / name).read_bytes().startswith(b"\x89PNG") for name in pictures)
