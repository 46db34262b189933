"""Real instruments' files, against values from other readers."""

import json

import pytest

from hissgear.errors import RecordingError
from hissgear.recordings import open_recording
from tests.edge.recordings.writers import read_all

REFUSED = {
    "lecroy_trc/header.trc": "cut short",
    "tektronix_wfm/iq_waveform.wfm": "IQ",
    "tektronix_isf/data1.isf": "peak-detect",
    "rigol_wfm/DS1054Z-A.wfm": "CSV export",
    "rigol_wfm/DS1054Z-ch1SquareCH2Uart.wfm": "CSV export",
}
# It holds many arrays, of which the reference describes one.
CONTAINER = "mat_v73/testfile1.mat"


@pytest.fixture
def entries(reference_dir):
    listed = json.loads((reference_dir / "formats/expected.json").read_text())
    return [(reference_dir / "formats" / entry["path"], entry) for entry in listed]


def test_each_file_reads_to_its_values(entries):
    for path, entry in entries:
        if entry["path"] in REFUSED:
            continue
        recording, values = read_all(path)
        found = [*values[:3], values.min(), values.max()]
        expected = [*entry["first3"], entry["min"], entry["max"]]
        assert found == pytest.approx(expected, rel=1e-6, abs=1e-7), path
        rate_hz = entry["sample_rate_hz"]
        assert recording.rate_hz == (rate_hz and pytest.approx(rate_hz, rel=1e-6)), path
        assert (len(values), recording.unit) == (entry["sample_count"], entry["unit"]), path
        assert len(recording.segment_lengths) == entry.get("segments", 1), path
        assert len(recording.channels) == entry["channels"] or entry["path"] == CONTAINER, path
        if "variable" in entry:
            assert open_recording(path, channel=entry["variable"]).channel == recording.channel


def test_refusals_give_their_reason(reference_dir):
    for name, cause in REFUSED.items():
        with pytest.raises(RecordingError, match=cause):
            open_recording(reference_dir / "formats" / name)


def test_each_binary_file_is_refused_when_cut(entries, tmp_path):
    for path, entry in entries:
        if not entry["format"].endswith("csv"):
            cut = tmp_path / path.name
            cut.write_bytes(path.read_bytes()[: entry["bytes"] * 2 // 5])
            with pytest.raises(RecordingError):
                read_all(cut)


@pytest.mark.parametrize("name", ["DS2072A-9.wfm", "DS4022-A.wfm"])
def test_rigol_file_marked_as_peak_detect(reference_dir, tmp_path, name):
    content = bytearray((reference_dir / "formats/rigol_wfm" / name).read_bytes())
    content[84] = 2
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RecordingError, match="peak-detect"):
        open_recording(tmp_path / name)
