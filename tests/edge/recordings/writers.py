"""Small files in each format, laid out as the makers document them.

Every writer takes a path, int16 codes and a rate, and stores the values `codes * STEP`.
"""

import struct
import zlib

import numpy as np
import soundfile

from hissgear.recordings import open_recording

STEP = 2.0**-15


def noise(count=600, seed=0):
    return np.random.default_rng(seed).integers(-20_000, 20_000, count, dtype=np.int16)


def volts(codes):
    return codes * STEP


def segments_of(recording):
    return [
        np.concatenate(list(recording.blocks(segment, 4099)))
        for segment in range(len(recording.segment_lengths))
    ]


def read_all(path, **options):
    recording = open_recording(path, **options)
    return recording, np.concatenate(segments_of(recording))


def _laid_out(size, order, fields):
    content = bytearray(size)
    for offset, code, *values in fields:
        struct.pack_into(order + code, content, offset, *values)
    return bytes(content)


def wav(path, codes, rate_hz, **options):
    soundfile.write(path, codes, int(rate_hz), **options)


def add_guano(path, text, *, first=False):
    content = path.read_bytes()
    chunk = b"guan" + struct.pack("<I", len(text)) + text + bytes(len(text) % 2)
    body = content[8:36] + chunk + content[36:] if first else content[8:] + chunk
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)


def npy(path, codes, _rate_hz):
    np.save(path, volts(codes))


def npz(path, codes, rate_hz):
    np.savez(path, signal=volts(codes), fs=rate_hz)


def headerless(path, codes, _rate_hz):
    volts(codes).astype("<f4").tofile(path)


def csv(path, codes, rate_hz):
    with path.open("w") as file:
        file.write("Time (s),CH1 (V)\n")
        for start in range(0, len(codes), 100_000):
            rows = enumerate(volts(codes[start : start + 100_000]).tolist(), start)
            file.write("".join(f"{n / rate_hz:.9e},{value:.8e}\n" for n, value in rows))


def mat(path, codes, rate_hz, **options):
    from scipy.io import savemat

    times = np.arange(len(codes)) / rate_hz
    savemat(path, {"time": times, "data": volts(codes), "sampleInterval": 1 / rate_hz}, **options)


def mat_structure(path, codes, rate_hz):
    from scipy.io import savemat

    savemat(path, {"Channel_1": {"XInc": 1 / rate_hz, "Data": volts(codes)}})


def mat73_variables(path, variables):
    import h5py

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            file[name] = np.atleast_2d(value).T
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def mat73(path, codes, rate_hz):
    mat73_variables(path, {"x": volts(codes), "Fs": rate_hz})


def tdms(path, codes, rate_hz):
    from nptdms import ChannelObject, TdmsWriter

    properties = {"wf_increment": 1 / rate_hz, "unit_string": "V"}
    with TdmsWriter(path) as writer:
        for part in np.array_split(volts(codes), 2):
            writer.write_segment([ChannelObject("Bay", "Dev1/ai0", part, properties)])


def lecroy(path, codes, rate_hz, *, segments=1, order="<", record_type=0, extra=()):
    trigger_bytes = 16 * segments if segments > 1 else 0
    fields = [
        (0, "16s16s", b"WAVEDESC", b"LECROY_2_3"),
        (32, "HH", codes.itemsize - 1, order == "<"),
        (36, "7i", 346, 0, 0, trigger_bytes, 0, 0, codes.nbytes),
        (116, "i", len(codes)),
        (144, "i", segments),
        (156, "f", STEP),
        (176, "f", 1 / rate_hz),
        (196, "48s48s", b"V", b"S"),
        (316, "H", record_type),
        (344, "H", 1),
        *extra,
    ]
    data = codes.astype(codes.dtype.newbyteorder(order)).tobytes()
    body = _laid_out(346 + trigger_bytes, order, fields) + data
    path.write_bytes(b"#9%09d" % len(body) + body)


def isf_curve(codes, rate_hz, **changes):
    fields = {
        "BYT_NR": codes.itemsize,
        "ENCDG": "BIN",
        "BN_FMT": "RP" if codes.dtype.kind == "u" else "RI",
        "BYT_OR": "MSB",
        "WFID": '"Ch1, DC coupling; Sample mode"',
        "NR_PT": len(codes),
        "PT_FMT": "Y",
        "XUNIT": '"s"',
        "XINCR": 1 / rate_hz,
        "YUNIT": '"V"',
        "YMULT": STEP,
        "YOFF": 0,
        "YZERO": 0,
    } | changes
    order = ">" if fields["BYT_OR"] == "MSB" else "<"
    data = codes.astype(codes.dtype.newbyteorder(order)).tobytes()
    preamble = ";".join(f"{key} {value}" for key, value in fields.items())
    return f":WFMPRE:{preamble};:CURVE #{len(str(len(data)))}{len(data)}".encode() + data


def isf(path, codes, rate_hz, **changes):
    path.write_bytes(isf_curve(codes, rate_hz, **changes))


def bin_waveform(
    values, rate_hz, *, label=b"1", segment=0, kind=1, buffers=(1,), size="I", x_unit=2
):
    fields = [
        (0, "4I", 140, kind, len(buffers), len(values)),
        (32, "d", 1 / rate_hz),
        (48, "II", x_unit, 1),
        (112, "16s", label),
        (136, "I", segment),
    ]
    layout = f"<IHH{size}"
    return _laid_out(140, "<", fields) + b"".join(
        struct.pack(layout, struct.calcsize(layout), buffer, values.itemsize, values.nbytes)
        + values.tobytes()
        for buffer in buffers
    )


def bin_file(path, waveforms, cookie=b"AG10"):
    layout = "<QI" if cookie.endswith(b"03") else "<II"
    body = b"".join(waveforms)
    path.write_bytes(cookie + struct.pack(layout, len(body), len(waveforms)) + body)


def keysight(path, codes, rate_hz):
    bin_file(path, [bin_waveform(volts(codes).astype("<f4"), rate_hz)])


def rigol_bin(path, codes, rate_hz):
    waveform = bin_waveform(volts(codes).astype("<f4"), rate_hz, label=b"CH1", size="Q")
    bin_file(path, [waveform], b"RG03")


def tektronix_wfm(path, codes, rate_hz, *, frames=1, order="<", extra=(), tail=b""):
    """Version 3, with 16 samples of charge before and after each frame."""
    charged = np.pad(codes.reshape(frames, -1), ((0, 0), (16, 16)), constant_values=77)
    frame_bytes, start = charged[0].nbytes, 838 + 54 * (frames - 1)
    fields = [
        (0, "2s8s", b"\x0f\x0f" if order == "<" else b"\xf0\xf0", b":WFM#003"),
        (15, "Bi", 2, start),
        (72, "I", frames - 1),
        (78, "i", frames > 1),
        (122, "i", 2),
        (142, "I", 1),
        (168, "ddI20s", STEP, 0, 0, b"V"),
        (488, "ddI20s", 1 / rate_hz, 0, 0, b"s"),
        (822, "4I", 32, frame_bytes - 32, frame_bytes, frame_bytes),
        *extra,
    ]
    data = charged.astype(order + "i2").tobytes()
    path.write_bytes(_laid_out(start, order, fields) + data + bytes(8) + tail)


def rigol_dho(path, codes, rate_hz, *, enabled=(1,)):
    """A DHO800's .wfm. With several channels, `codes` has a column for each."""
    content = bytearray(b"\2" + bytes(23))
    for number in range(1, 5):
        gain = STEP * (number if number in enabled and enabled != (1,) else 1)
        settings = struct.pack("<Bq71x", number in enabled, round(gain * 7.5e12))
        packed = zlib.compress(settings)
        content += (
            struct.pack("<6H", number, 5, len(settings), len(packed), len(packed), 0) + packed
        )
    ticks = round(1 / rate_hz / 0.8e-9)
    content += bytes(24) + struct.pack("<Q8xI4xII8x", codes.size, ticks, len(codes), len(codes))
    path.write_bytes(content + (codes.view(np.uint16) ^ 0x8000).astype("<u2").tobytes())


WRITERS = {
    "pcm.wav": wav,
    "rf64.wav": lambda *signal: wav(*signal, format="RF64"),
    "sound.flac": wav,
    "array.npy": npy,
    "arrays.npz": npz,
    "bare.raw": headerless,
    "table.csv": csv,
    "v4.mat": lambda *signal: mat(*signal, format="4"),
    "v5.mat": mat,
    "v7.mat": lambda *signal: mat(*signal, do_compression=True),
    "structure.mat": mat_structure,
    "v73.mat": mat73,
    "daq.tdms": tdms,
    "lecroy.trc": lecroy,
    "tektronix.isf": isf,
    "tektronix.wfm": tektronix_wfm,
    "keysight.bin": keysight,
    "rigol.bin": rigol_bin,
    "rigol.wfm": rigol_dho,
}


def options_for(name, rate_hz):
    """What a user must state for a file of this name."""
    stated = {
        "array.npy": {"rate_hz": rate_hz},
        "bare.raw": {"rate_hz": rate_hz, "sample_type": "float32"},
    }
    return stated.get(name, {})
