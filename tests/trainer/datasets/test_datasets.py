import csv
import io
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hissgear_trainer.datasets import DatasetError, Entry, load_dataset
from tests.edge.recordings import writers


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"x")


def manifest(folder, text, encoding="utf-8"):
    folder.mkdir(exist_ok=True)
    (folder / "manifest.csv").write_bytes(text.encode(encoding))
    return folder


def listed(dataset, folder):
    return [(entry.path.relative_to(folder).as_posix(), entry.label) for entry in dataset.entries]


def test_class_folders(tmp_path):
    touch(tmp_path, "normal/a.WAV", "normal/day 2/b.csv", "气隙/c.txt")
    touch(tmp_path, "normal/.DS_Store", "normal/._a.WAV", "Thumbs.db", "__MACOSX/normal/a.wav")
    touch(tmp_path, "loose.wav", "normal/photo.jpg", "normal/README.txt", "empty/plan.pdf")
    writers.lecroy(tmp_path / "气隙/trace.000", writers.noise(), 1e6)
    (tmp_path / "normal/loop").symlink_to(tmp_path)
    dataset = load_dataset([tmp_path], rate_hz=5e5)
    assert listed(dataset, tmp_path) == [
        ("normal/a.WAV", "normal"),
        ("normal/day 2/b.csv", "normal"),
        ("气隙/c.txt", "气隙"),
        ("气隙/trace.000", "气隙"),
    ]
    assert {(entry.group, entry.rate_hz) for entry in dataset.entries} == {(None, 5e5)}
    notes = "\n".join(dataset.notes)
    assert all(name in notes for name in ("loose.wav", "photo.jpg", "README.txt", "empty"))
    assert not any(name in notes for name in ("DS_Store", "Thumbs", "MACOSX"))


def test_bare_samples_are_recordings_once_a_sample_type_is_given(tmp_path):
    touch(tmp_path, "normal/a.s16", "normal/b", "normal/photo.jpg")
    assert len(load_dataset([tmp_path], sample_type="int16").entries) == 2


def test_every_column(tmp_path):
    text = "path,label,group,rate_hz,channel,mains_hz,sample_type,simulated,note\n"
    text += f"a.bin,x,bay 1,250000,CH2,60,int16,yes,hello\n{tmp_path / 'b.wav'},y,,,,,,,\n"
    dataset = load_dataset([manifest(tmp_path, text)], rate_hz=1e3, channel="1", mains_hz=50)
    assert dataset.entries == (
        Entry(tmp_path / "a.bin", "x", "bay 1", 250e3, "CH2", 60, "int16", True),
        Entry(tmp_path / "b.wav", "y", None, 1e3, "1", 50, None, False),
    )


def test_entry_opens_with_its_settings(tmp_path):
    writers.noise().tofile(tmp_path / "a.bin")
    manifest(tmp_path, "path,label,rate_hz,sample_type\na.bin,x,8000,int16")
    recording = load_dataset([tmp_path]).entries[0].open()
    assert (recording.rate_hz, recording.segment_lengths) == (8000, (600,))


names = st.text(
    st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1, max_size=12
).filter(lambda name: name == unicodedata.normalize("NFC", name).strip())


@given(
    label=names | st.sampled_from(["-ve corona", "=1+1", "'quoted'", "@bay", "#1", "NA"]),
    group=names,
    delimiter=st.sampled_from(",;\t"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    mark=st.sampled_from(["", "\ufeff"]),
    title=st.sampled_from([[], [["Survey, 2024"], []], [["sep=;"]]]),
    header=st.sampled_from(
        [["path", "label", "group", "rate_hz"], [" PATH", "Label ", "Group", "Rate (Hz)"]]
    ),
    units=st.sampled_from([[], [["", "", "", "(Hz)"]], [["", "", "", ""]]]),
    trailing=st.sampled_from([[], [""]]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_manifest_as_people_save_it(
    tmp_path_factory,
    label,
    group,
    delimiter,
    line_end,
    mark,
    title,
    header,
    units,
    trailing,
    quoting,
):
    guarded = ["'" * (text[0] in "=+-@'") + text for text in (label, group)]
    table = [*title, header, *units, [" sub\\a 1.wav ", *guarded, "250000"], []]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
    writer.writerows(row + trailing for row in table)
    folder = manifest(tmp_path_factory.getbasetemp() / "people", mark + text.getvalue())
    assert load_dataset([folder]).entries == (Entry(folder / "sub/a 1.wav", label, group, 250e3),)


@pytest.mark.parametrize(
    "cell",
    ["250000,0", "2,5E+05", "250 000", "250 kHz", "0.25 MS/s", "250.000,00", "250'000", "250k"],
)
def test_rates_as_people_write_them(tmp_path, cell):
    dataset = load_dataset([manifest(tmp_path, f"path;label;rate_hz\na.wav;x;{cell}")])
    assert dataset.entries[0].rate_hz == 250e3


def test_path_in_another_case_or_with_other_accents(tmp_path):
    touch(tmp_path, unicodedata.normalize("NFD", "Über/A.WAV"))
    dataset = load_dataset([manifest(tmp_path, "path,label\nüber\\a.wav,x")])
    assert dataset.entries[0].path.is_file()
    assert dataset.notes == ()


def test_recordings_that_a_manifest_leaves_out_are_listed(tmp_path):
    touch(tmp_path, "a.wav", "more/b.wav", "plan.pdf")
    (note,) = load_dataset([manifest(tmp_path, "path,label\na.wav,x")]).notes
    assert note.endswith("b.wav.")


def test_data_sets_share_labels_and_groups(tmp_path):
    first = manifest(tmp_path / "1", "path,label,group\na.wav,Corona ,Bay 1\nb.wav,corona,bay 1")
    second = manifest(tmp_path / "2", "path,label,group\na.wav,corona,bay 1")
    touch(tmp_path, "3/CORONA/a.wav")
    dataset = load_dataset([first, second / "manifest.csv", tmp_path / "3"])
    assert {entry.label for entry in dataset.entries} == {"corona"}
    assert [entry.group for entry in dataset.entries] == ["bay 1"] * 3 + [None]
    assert "are taken as one label, 'corona'" in dataset.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "columns path and label"),
        ("file,class\na.wav,x", "columns path and label"),
        ("path,label\n", "lists no recordings"),
        ("path,label,Label\na.wav,x,y", "two columns"),
        ("path,label\na.wav,x\nb.wav,", "line 3: it has no label"),
        ("path,label\n#3.wav,", "line 2: it has no label"),
        ("path,label\na,b.wav,x", "line 2: it has more cells"),
        ('path,label\na.wav,"x\nb.wav,y', "quote"),
        ('path,label,group\na.wav,x,"1\nb.wav,y,2', "quote"),
        ('path,label,note\na.wav,x,"loose\nb.wav,y,\n', "quote"),
        ("path,label,rate_hz\na.wav,x,fast", "not a frequency"),
        ("path,label,rate_hz\na.wav,x,-5", "not a frequency"),
        ("path;label;rate_hz\na.wav;x;250.000", "thousands"),
        ("path,label,mains_hz\na.wav,x,55", "50 or 60"),
        ("path,label,simulated\na.wav,x,perhaps", "yes or no"),
    ],
)
def test_bad_manifest(tmp_path, text, cause):
    with pytest.raises(DatasetError, match=rf"(?s)manifest\.csv.*{cause}"):
        load_dataset([manifest(tmp_path, text)])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_refused_with_the_remedy(tmp_path, encoding):
    with pytest.raises(DatasetError, match="CSV UTF-8"):
        load_dataset([manifest(tmp_path, "path,label\na.wav,Überschlag", encoding)])


def test_no_data_set(tmp_path):
    touch(tmp_path, "a.wav")
    with pytest.raises(DatasetError, match="no class folder"):
        load_dataset([tmp_path])
    with pytest.raises(DatasetError, match="No such file"):
        load_dataset([tmp_path / "gone"])


@pytest.mark.parametrize(
    ("name", "count"), [("lab_defects", 230), ("field_audio", 34), ("bearing_vibration", 16)]
)
def test_real_data_sets_open(reference_dir, name, count):
    entries = load_dataset([reference_dir / "data" / name]).entries
    assert len(entries) == count
    assert all(entry.open().require_rate_hz() >= 20_000 for entry in entries)
