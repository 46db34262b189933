import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hissgear.errors import RecordingError
from hissgear.recordings import open_recording
from tests.edge.recordings.tables import COUNT, FIRST, LAYOUTS, SECOND, TIMES, commas, rows
from tests.edge.recordings.writers import noise, read_all, segments_of


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "table.csv"

    def save(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(save, name):
    recording, values = read_all(save(LAYOUTS[name]))
    assert (recording.rate_hz, recording.unit) == (250e3, "V")
    assert not any("read as seconds" in note for note in recording.notes)
    np.testing.assert_allclose(values, FIRST, rtol=1e-6)


@given(
    delimiter=st.sampled_from([",", ";", "\t", " , ", "|", "   "]),
    decimal_comma=st.booleans(),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
    title=st.sampled_from(
        [[], ["Bay 3, phase L2"], ["2024", ""], ["Überschlag 气隙", "", "sep=;"]]
    ),
    names=st.sampled_from(
        [["Time (ms)|A|B"], ["TIME|A|B", "(ms)|(V)|(V)"], ["t|A|B", "ms|V|V", ""]]
    ),
    number=st.sampled_from(["", ":.6e", ":+.4f", ":.5E"]),
    quote=st.sampled_from(["", '"']),
    trailing=st.booleans(),
    blank_at=st.lists(st.integers(0, COUNT), max_size=3),
    final_line_end=st.booleans(),
)
def test_table_as_people_save_it(
    save,
    delimiter,
    decimal_comma,
    line_end,
    mark,
    title,
    names,
    number,
    quote,
    trailing,
    blank_at,
    final_line_end,
):
    body = rows("|".join(f"{quote}{{{field}{number}}}{quote}" for field in ("ms", "a", "b")))
    lines = (commas(body) if decimal_comma and (quote or "," not in delimiter) else body).split()
    for index in blank_at:
        lines.insert(index, "||" if index % 2 else "")
    lines = [(line + "|" * trailing).replace("|", delimiter) for line in names + lines]
    text = mark + line_end.join(title + lines) + line_end * final_line_end
    recording, values = read_all(save(text), channel="b")
    assert (recording.rate_hz, recording.channels) == (250e3, ("A", "B"))
    np.testing.assert_allclose(values, SECOND, rtol=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        rows("{a}"),
        rows("  {a:.7e}"),
        rows("\t{a}"),
        rows("{a},"),
        commas(rows("{a}")),
        "signal\n" + commas(rows("{a:.4f}")),
        "sample\n" + rows("{a}"),
        rows("{n},{a}"),
        "index;value\n" + rows("{n};{a}"),
        rows("{a}").replace("\n", ",").rstrip(","),
        rows("{a}").replace("\n", " "),
        rows("{a}").replace("-", "\u2212"),
        "Time (fortnights),U\n" + rows("{t:e},{a}"),
        "time,U\n" + rows("{us:.0f},{a}"),
        rows("{t:.3f},{a}"),
    ],
    ids=range(15),
)
def test_tables_that_state_no_rate(save, text):
    recording, values = read_all(save(text))
    assert (recording.rate_hz, len(recording.channels)) == (None, 1)
    np.testing.assert_allclose(values, FIRST, rtol=1e-6)


def test_mathcad_header_is_not_signal(save):
    recording, values = read_all(save("300\n4e-06\n20\n0.25\n" + rows("{a}")))
    assert recording.rate_hz == 250e3
    np.testing.assert_allclose(values, FIRST, rtol=1e-6)


def test_index_and_whole_numbers_are_not_a_decimal_comma(save):
    codes = np.abs(noise())
    _, values = read_all(save("".join(f"{n},{code}\n" for n, code in enumerate(codes))))
    np.testing.assert_array_equal(values, codes)


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
def test_thousands_marks(save, marks):
    text = "".join(f"{n};{a * 1e3:,.1f}\n" for n, a in enumerate(FIRST))
    _, values = read_all(save(text.translate(str.maketrans(",.", marks))))
    np.testing.assert_allclose(values, FIRST * 1e3, rtol=1e-6)


def test_micro_sign_from_windows(save):
    assert open_recording(save(LAYOUTS["picoscope"], "cp1252")).rate_hz == 250e3


def test_times_without_a_unit_are_seconds_unless_a_rate_is_stated(save):
    path = save(rows("{ms:.3f},{a}"))
    assert open_recording(path).rate_hz == 250
    assert "read as seconds" in open_recording(path).notes[0]
    assert open_recording(path, rate_hz=250e3).rate_hz == 250e3


def test_thinned_rows_overrule_the_header(save):
    recording = open_recording(save("Sample Rate,1e6\nt (s),U\n" + rows("{t:e},{a}")))
    assert recording.rate_hz == 250e3
    assert "its header says 1 MHz" in recording.notes[0]


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("", np.tile(TIMES[:100], 3)),
        (
            "LECROYWR,1,Waveform\nSegments,3,SegmentSize,100\nSegment,TrigTime,TimeSinceSegment1\n"
            "#1,21 Mar 2024 9:37:08,0\n#2,21 Mar 2024 9:37:08,0.1\n#3,21 Mar 2024 9:37:08,0.2\n",
            TIMES + np.repeat([0, 0.1, 0.2], 100),
        ),
    ],
)
def test_segments_stay_separate(save, header, times):
    recording = open_recording(save(header + "Time,Ampl\n" + rows("{t:.8e},{a}", times)))
    assert recording.rate_hz == 250e3
    np.testing.assert_allclose(segments_of(recording), FIRST.reshape(3, 100), rtol=1e-6)


def test_missing_and_over_range_values(save):
    cells = ["0.5", "", "-1.5", "NaN", "\u221e", "-Infinity", "n/a", "9.9E+37", "inf", "1"]
    text = "t (ms),U\n" + "".join(f"{n}.0,{cell}\n" for n, cell in enumerate(cells))
    recording, values = read_all(save(text))
    nan = np.nan
    np.testing.assert_array_equal(values, [0.5, nan, -1.5, nan, 1, -1.5, nan, 1, np.inf, 1])
    assert recording.clip_levels == (-1.5, 1)


def test_digital_column_is_not_the_default(save):
    assert open_recording(save("t (s),D0,CH1\n" + rows("{t:e},1,{a}"))).channel == "CH1"


CLEAN = "t (s),U\n" + rows("{t:.6e},{a:.4e}")
REFUSED = {
    "line 5": CLEAN.replace(f"{FIRST[3]:.4e}", "oops"),
    "line 2,": CLEAN.replace(f"{FIRST[0]:.4e}", "#DIV/0!"),
    "line 302": CLEAN + CLEAN,
    "line 4,": "1.5\n2.5\n0.5\nabc\n" + rows("{a}"),
    "last row": CLEAN[:-5],
    "cut short": CLEAN[:-14],
    "announces 300 samples": LAYOUTS["tektronix mso"].rsplit("\n", 9)[0] + "\n",
    "uneven": "t (s),U\n" + rows("{t:.6f},{a}", np.delete(TIMES, 150)),
    "rows are missing": rows("{n},{a}").replace(f"150,{FIRST[150]}\n", ""),
    "out of order": "t (s),U\n" + rows("{t:.6f},{a}", TIMES[::-1]),
    "peak-detect": "Point Format,ENV\n" + CLEAN,
    "minima and maxima": "t (s),U\n" + rows("{t:e},{a}", np.repeat(TIMES, 2)),
    "envelope": "t (s),CH1 min,CH1 max\n" + rows("{t:e},{a},{b}"),
    "IQ": "TIME,I,Q\n" + rows("{t:e},{a},{b}"),
    "spectrum": "Frequency,Channel A\n(kHz),(dBu)\n\n" + rows("{n}.5,{a}"),
    "only times": "Time (s)\n" + rows("{t:e}"),
    "no column of numbers": "Recorded in bay 3.\nThe sensor was loose.\n",
    "decimal comma, or two columns": "12,5\n14,25\n11,75\n13,5\n",
    "thousands mark": "n;U\n0;512\n1;1.024\n2;-2.048\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals(save, cause):
    with pytest.raises(RecordingError, match=cause):
        open_recording(save(REFUSED[cause]))


def test_utf16_is_refused_with_the_remedy(save):
    with pytest.raises(RecordingError, match="CSV UTF-8"):
        open_recording(save(CLEAN, "utf-16"))


def test_control_characters_do_not_reach_messages(save):
    recording = open_recording(save("t (s),\x1b[31mA,B\n" + rows("{t:e},{a},{b}")))
    assert "\x1b" not in recording.notes[0]


@pytest.mark.parametrize("header", ["", "time,mains,sensor_h\n"])
def test_slow_signal_is_not_taken_for_time(save, header):
    body = "".join(f"{t:e},{np.sin(314 * t):.6f},{a}\n" for t, a in zip(TIMES, FIRST, strict=True))
    recording = open_recording(save(header + body))
    assert (len(recording.channels), recording.rate_hz) == (2, 250e3)
