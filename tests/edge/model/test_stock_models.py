import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy import signal

import hissgear
import hissgear_models
from hissgear.errors import UnsuitableSignalError
from hissgear.features.measurement import long_signal_windows
from hissgear.survey.tape import gathered
from hissgear_trainer.simulator import LABELS, accelerometer, draw_site, record
from hissgear_trainer.simulator.strangers import STRANGERS, record_stranger
from tests.edge.survey.signals import windows_of
from tests.signals import RATE_HZ, corona, noise, ringing, sparks, tone


@pytest.fixture(scope="module")
def model():
    return hissgear.load_model()


@pytest.mark.parametrize("path", [hissgear_models.ULTRASONIC, hissgear_models.ACCELEROMETER])
def test_a_stock_model_is_small_and_its_card_is_about_it(path):
    stock = hissgear.load_model(path)
    assert stock.simulated
    assert path.stat().st_size < 100_000
    assert stock.model_id in path.with_suffix(".md").read_text()


@pytest.mark.parametrize("mains_hz", [50, 60])
@pytest.mark.parametrize(
    ("rate_hz", "sensor_hz"), [(96_000, 24e3), (192_000, 78e3), (250_000, 40e3), (2_000_000, 55e3)]
)
def test_textbook_defects_at_any_rate_and_sensor(model, rate_hz, sensor_hz, mains_hz):
    for source, label in [(corona, "protrusion"), (sparks, "floating")]:
        samples = source(rate_hz=rate_hz, sensor_hz=sensor_hz, mains_hz=mains_hz)
        result = model.diagnose(samples, rate_hz=rate_hz)
        assert (result.verdict, result.mains_hz, result.simulated_model) == (label, mains_hz, True)
    assert model.diagnose(noise(rate_hz=rate_hz), rate_hz=rate_hz).verdict == "normal"


def test_new_simulated_sites(model):
    rng = np.random.default_rng(99)
    sites = [draw_site(rng, rate_hz=96_000) for _ in range(8)]
    right = [
        model.diagnose(record(site, label, rng, duration_s=1.5), site.rate_hz).verdict == label
        for site in sites
        for label in LABELS
    ]
    assert np.mean(right) > 0.9


def test_the_accelerometer_model_on_new_simulated_sites():
    stock, rng = hissgear.load_model(hissgear_models.ACCELEROMETER), np.random.default_rng(99)
    right = [
        stock.diagnose(accelerometer.record(site, label, rng, duration_s=1), site.rate_hz).verdict
        == label
        for site in [accelerometer.draw_site(rng) for _ in range(8)]
        for label in accelerometer.LABELS
    ]
    assert np.mean(right) > 0.8


def test_simulated_strangers_are_seldom_defects(model):
    rng = np.random.default_rng(98)
    alarms = [
        model.diagnose(record_stranger(site, kind, rng, duration_s=1.5), site.rate_hz).is_defect
        for site in [draw_site(rng, rate_hz=96_000) for _ in range(8)]
        for kind in STRANGERS
    ]
    assert np.mean(alarms) <= 0.05


@pytest.mark.parametrize(
    "samples",
    [
        noise(1) + tone(41_300, 1),
        tone(40_000, 1),
        noise(1) + signal.chirp(np.arange(RATE_HZ) / RATE_HZ, 20e3, 1, 80e3),
        ringing(np.arange(0, 1, 1 / 37), 0.5, 1),
        ringing(np.arange(0, 1, 1 / 143), 0.5, 1),
        ringing(np.arange(0.01, 2, 1 / 7.3), 0.5, 2),
        ringing(np.arange(0, 2, 1 / 43), 0.02, 2),
    ],
    ids=["tone", "pure tone", "sweep", "machine at 37 Hz", "machine at 143 Hz", "slow", "faint"],
)
def test_plain_strangers_are_unknown_with_a_reason(model, samples):
    result = model.diagnose(samples, RATE_HZ)
    assert result.verdict == "unknown"
    assert any("Unlike the trained classes" in line for line in result.reasons)


def test_real_bats_are_no_defect(model, reference_dir):
    paths = sorted((reference_dir / "data/ultrasonic_strangers").glob("*.wav"))
    results = [model.diagnose_recording(hissgear.open_recording(path)) for path in paths]
    assert [result.is_defect for result in results] == [False] * 3


def test_a_slow_recording_names_the_band_that_was_heard(model):
    result = model.diagnose(noise(rate_hz=96_000), 96_000)
    assert result.band_hz == (20_000, 46_080)
    assert "partial_band" in result.flags
    assert model.diagnose(noise(), RATE_HZ).band_hz == (20_000, 80_000)


def test_a_wrong_mains_frequency_never_gives_normal(model):
    defect = model.diagnose(corona(mains_hz=60), RATE_HZ, mains_hz=50)
    assert (defect.verdict, defect.mains_hz) == ("protrusion", 60)
    assert "mains_mismatch" in defect.flags
    humming = noise() + 0.05 * tone(60)
    assert model.diagnose(humming, RATE_HZ, mains_hz=50).verdict == "unknown"
    assert model.diagnose(humming, RATE_HZ, mains_hz=60).verdict == "normal"


def test_an_intermittent_defect_is_not_voted_away(model):
    samples = noise(8)
    samples[2 * RATE_HZ : 3 * RATE_HZ] = corona(1)
    result = model.diagnose(samples, RATE_HZ)
    assert (result.verdict, result.windows) == ("protrusion", 16)
    assert "intermittent" in result.flags


def faint_corona(seed):
    """Two seconds, of which a single window seldom shows it."""
    return corona(2, seed=seed) / 30 + noise(2, seed=100 + seed)


def test_a_second_look_hears_what_single_windows_miss(model):
    recordings = [faint_corona(seed) for seed in range(12)]
    whole = [model.diagnose(each, RATE_HZ) for each in recordings]
    parts = [model.diagnose(part, RATE_HZ) for each in recordings for part in np.split(each, 4)]
    assert np.mean([each.is_defect for each in parts]) < 0.4
    assert np.mean([each.is_defect and "second_look" in each.flags for each in whole]) > 0.7
    assert {each.windows for each in whole} == {4}


def test_the_second_look_reaches_the_end_of_a_long_recording(model):
    late = np.concatenate([noise(36), *map(faint_corona, range(12))])
    assert model.diagnose(late, RATE_HZ).is_defect
    ends = [each[-1] for each in long_signal_windows(model.recipe, late, RATE_HZ)]
    assert ends == late[2 * RATE_HZ - 1 :: 4 * RATE_HZ].tolist()


def test_files_and_surveys_get_the_same_second_look(model, tmp_path):
    samples = faint_corona(0)
    expected = model.diagnose(samples, RATE_HZ)
    assert "second_look" in expected.flags
    soundfile.write(tmp_path / "faint.wav", samples, RATE_HZ, "FLOAT")
    from_file = model.diagnose_recording(hissgear.open_recording(tmp_path / "faint.wav"))
    for result in (from_file, gathered(windows_of(samples))):
        assert (result.verdict, result.probabilities) == (expected.verdict, expected.probabilities)


@pytest.mark.parametrize("duration_s", [1.5, 2, 8])
@pytest.mark.parametrize("level", [1, 0.1, 0.04])
@pytest.mark.parametrize("source", [corona, sparks])
def test_one_odd_window_raises_no_alarm(model, source, level, duration_s):
    samples = noise(duration_s, seed=3)
    samples[RATE_HZ // 2 : RATE_HZ] += level * source()
    assert not model.diagnose(samples, RATE_HZ).is_defect


def test_long_quiet_recordings_stay_normal(model):
    quiet = (noise(20, rate_hz=96_000, seed=seed) for seed in range(12))
    assert {model.diagnose(each, 96_000).verdict for each in quiet} == {"normal"}


def test_a_loud_knock_does_not_make_a_particle_harmless(model):
    rng = np.random.default_rng(97)
    for site in [draw_site(rng, rate_hz=96_000) for _ in range(12)]:
        samples = record(site, "particle", rng, duration_s=2, snr_db=5)
        knock = ringing([0.7], 1e3 * samples.std(), 2, rate_hz=96_000, sensor_hz=30e3)
        knocked = samples + knock * (np.abs(knock) > 0.05)
        assert model.diagnose(knocked, 96_000).verdict not in ("normal", "interference")


def test_a_few_stray_clicks_are_seldom_a_defect(model):
    times_s = np.random.default_rng(96).uniform(0, 4, (20, 6))
    results = [model.diagnose(ringing(each, 0.5, 4), RATE_HZ) for each in times_s]
    assert np.mean([result.is_defect for result in results]) <= 0.05


def test_the_end_of_a_short_recording_is_heard(model):
    assert model.diagnose(np.append(noise(), sparks(0.24)), RATE_HZ).verdict != "normal"
    assert model.diagnose(np.append(noise(2), np.nan), RATE_HZ).verdict == "bad_signal"


def test_a_short_recording_is_judged_whole_down_to_the_minimum(model):
    assert model.diagnose(corona(0.2), RATE_HZ).verdict == "protrusion"
    with pytest.raises(UnsuitableSignalError, match="at least 200 ms"):
        model.diagnose(corona(0.15), RATE_HZ)


def test_reasons_are_in_an_engineers_terms(model):
    reasons = " ".join(model.diagnose(sparks(), RATE_HZ).reasons)
    for term in ("Level", "crest factor", "at 50 Hz weak", "twice mains strong", "4 pulses per"):
        assert term in reasons


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(RATE_HZ),
        np.full(RATE_HZ, np.nan),
        np.append(noise(1), np.nan)[1:],
        np.full(RATE_HZ, 1e300),
        noise(1).clip(-0.005, 0.005),
        np.append(noise(0.3), np.zeros(38_400)),
    ],
    ids=["flat", "NaN", "one NaN", "overflow", "overdriven", "stuck"],
)
def test_broken_signals_are_bad_signal(model, samples):
    assert model.diagnose(samples, RATE_HZ).verdict == "bad_signal"


def test_any_array_of_one_channel_gives_the_same_result(model):
    codes = np.round(sparks() * 30_000).astype(np.int16)
    expected = model.diagnose(codes.astype(np.float32), RATE_HZ)
    for samples in (codes, codes.tolist(), codes[:, None], np.c_[codes, codes][:, 1]):
        assert model.diagnose(samples, RATE_HZ) == expected


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (
            noise(),
            {"rate_hz": 48_000},
            r"listens at 20-80 kHz\.\nRecord at 96 kHz",
        ),
        (noise(), {"rate_hz": 0}, "sample rate of 0"),
        (noise(), {"rate_hz": float("nan")}, "sample rate of nan"),
        (noise(), {"rate_hz": None}, "as a number"),
        ([[1, 2], [3]], {"rate_hz": RATE_HZ}, "ragged"),
        ([], {"rate_hz": RATE_HZ}, "at least 200 ms"),
        (np.zeros((RATE_HZ, 2)), {"rate_hz": RATE_HZ}, "one channel"),
        (noise().astype(complex), {"rate_hz": RATE_HZ}, "real numbers"),
        (noise(), {"rate_hz": RATE_HZ, "mains_hz": 55}, "50 or 60"),
    ],
)
def test_unsuitable_signals(model, samples, options, message):
    with pytest.raises(hissgear.HissgearError, match=message):
        model.diagnose(samples, **options)


def test_loading_a_model_leaves_no_telemetry_behind(tmp_path):
    script = "import hissgear, os; hissgear.load_model(); print(os.getenv('ORT_DISABLE_TELEMETRY'))"
    bare = {"HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], env=bare, capture_output=True, check=True)
    assert done.stdout.strip() == b"1"
    assert not list(tmp_path.iterdir())
