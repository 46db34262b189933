from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from hissgear_trainer.datasets import load_dataset
from hissgear_trainer.simulator import LABELS, draw_site, events, record, variants
from tests.commands import lines, run

SMALL = ("--sites", 2, "--per-class", 1, "--seconds", 0.2)


def phases_deg(source, seed):
    made = source(np.random.default_rng(seed), 4.0, 50.0)
    return made.times_s * 50 % 1 * 360, made


@pytest.mark.parametrize("seed", range(6))
def test_each_source_keeps_to_its_physics(seed):
    corona, _ = phases_deg(events.protrusion, seed)
    assert np.mean(np.abs(corona - 270) < 60) > 0.7
    surface, _ = phases_deg(events.surface, seed)
    assert np.mean(surface % 180 < 150) == 1
    gap, made = phases_deg(events.floating, seed)
    assert np.mean((gap + 90) % 360 < 180) == pytest.approx(0.5, abs=0.1)
    assert made.amplitudes.std() < 0.25 * made.amplitudes.mean()
    _, impacts = phases_deg(events.particle, seed)
    assert 5 < np.count_nonzero(impacts.times_s > 0) / 4 < 300


@pytest.mark.parametrize("seed", range(6))
def test_each_variant_keeps_to_the_physics_of_its_class(seed):
    corona, _ = phases_deg(variants.flicker, seed)
    assert np.mean(np.abs(corona - 270) < 60) > 0.9
    surface, _ = phases_deg(variants.tracking, seed)
    assert np.mean(surface % 180 < 130) > 0.9
    for source in (variants.sparking, variants.chatter, variants.scuffing):
        phases, made = phases_deg(source, seed)
        assert np.mean(phases < 180) == pytest.approx(0.5, abs=0.06)
        assert (made.amplitudes.std() < 0.13 * made.amplitudes.mean()) == (
            source is variants.sparking
        )
    _, hops = phases_deg(variants.hopping, seed)
    assert np.corrcoef(np.diff(hops.times_s), hops.amplitudes[1:])[0, 1] > 0.4
    rain, _ = phases_deg(variants.gusts, seed)
    assert abs(np.exp(2j * np.radians(rain)).sum()) < 3 * np.sqrt(len(rain))


def test_the_level_over_the_noise_is_the_one_asked_for():
    rng = np.random.default_rng(0)
    site = draw_site(rng, rate_hz=192_000)
    site = replace(site, tones=(), unsteadiness=0, spikes_hz=0, dropouts_hz=0, bits=16, hum=0)
    site = replace(site, peak=1e-9)  # at the lowest gain, the background is one ADC step
    samples = record(site, "floating", rng, duration_s=1, snr_db=20) * 2**15
    band_pass = signal.butter(8, site.band_hz, "band", fs=site.rate_hz, output="sos")
    assert signal.sosfilt(band_pass, samples).std() == pytest.approx(np.sqrt(101), rel=0.1)


def contents(folder):
    return {path.name + path.parent.name: path.read_bytes() for path in folder.glob("*/*.wav")}


def test_simulate_is_seeded_and_writes_a_data_set_marked_as_simulated(tmp_path):
    (summary,) = lines(run("simulate", tmp_path / "a", "--seed", 3, *SMALL, "--json"))
    run("simulate", tmp_path / "b", "--seed", 4, *SMALL)
    assert not set(contents(tmp_path / "a").values()) & set(contents(tmp_path / "b").values())
    run("simulate", tmp_path / "b", "--seed", 3, *SMALL)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    entries = load_dataset([tmp_path / "a"]).entries
    assert len(entries) == summary["recordings"] == 14
    assert {entry.label for entry in entries} == set(LABELS)
    assert len({entry.group for entry in entries}) == 2
    assert all(entry.simulated for entry in entries)


@pytest.mark.parametrize("name", ["manifest.csv", "notes.txt"])
def test_simulate_leaves_a_users_folder_alone(tmp_path, name):
    (tmp_path / name).write_text("path,label\nbay3.wav,particle\n")
    result = run("simulate", tmp_path, *SMALL)
    assert result.exit_code == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["path,label\nbay3.wav,particle\n"]


def test_the_demo_names_unseen_signals_and_ends_with_a_report(tmp_path):
    result = run("demo", "--out", tmp_path, "--json")
    heard = lines(result)
    assert [each["truth"] for each in heard] == 3 * list(LABELS)
    assert sum(each["verdict"] == each["truth"] for each in heard) >= 18
    assert "simulated" in result.stderr
    assert str(tmp_path / "report.html") in result.stderr.splitlines()[-1]
    assert "simulat" in (tmp_path / "report.html").read_text("utf-8")
