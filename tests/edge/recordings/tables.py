"""One signal, in the text layouts of instruments and programs."""

import numpy as np

from tests.edge.recordings.writers import noise

COUNT = 300
FIRST, SECOND = noise(COUNT, 1) / 1e4, noise(COUNT, 2) / 1e4
TIMES = (np.arange(COUNT) - 20) * 4e-6


def rows(template, times=TIMES):
    """Fields: n, t in seconds, ms, us, and the signals a and b."""
    return "".join(
        template.format(n=n, t=t, ms=t * 1e3, us=t * 1e6, a=FIRST[n % COUNT], b=SECOND[n % COUNT])
        + "\n"
        for n, t in enumerate(times)
    )


def beside(settings, template):
    lines = rows(template).splitlines()
    left = settings + [",,"] * (COUNT - len(settings))
    return "".join(f"{cells},{line}\n" for cells, line in zip(left, lines, strict=True))


def commas(text):
    return text.replace(".", ",")


TEK_SETTINGS = ["Record Length,3.000000e+02,", "Sample Interval,4.000000e-06,", "Vertical Units,V,"]
LAYOUTS = {
    "tektronix mso": "Model,MSO64\nHorizontal Units,s\nSample Interval,4.0e-06\nRecord Length,300\n"
    "Vertical Units,V\n\nLabels,\nTIME,CH1\n" + rows("{t:.8e},{a:.8e}"),
    "tektronix two time columns": "Vertical Units,V,,Vertical Units,V\nHorizontal Units,s\n"
    "TIME,CH1,,TIME,CH2\n" + rows("{t:.8e},{a},,{t:.8e},{b}"),
    "tektronix dpo2000": "Point Format,Y,\nHorizontal Units,S,\nVertical Units,V,V\nLabel,,\n"
    "TIME,CH1,CH1 Peak Detect\n" + rows("{t:.5e},{a},{b}"),
    "tektronix tds2000": beside(TEK_SETTINGS, "{t:17.12f},{a:10.5f},"),
    "tektronix dpo7000": beside(
        ['"Record Length",300,"Points"', '"Sample Interval",4e-006,s', '"Vertical Units",V,""'],
        "{t:.8e},{a}",
    ),
    "keysight": "x-axis,1,2\nsecond,Volt,Volt\n" + rows("{t:+.6E},{a:+.6E},{b:+.6E}"),
    "keysight with empty ends": "x-axis,1\nsecond,Volt\n-8.8E-05,\n-8.4E-05,\n"
    + rows("{t:+.6E},{a:+.6E}")
    + "+1.12E-03,\n",
    "infiniium": "Revision:,0\nType:,interpolation\nPoints:,300\nXInc:,4.0E-06\nXUnits:,second\n"
    "YUnits:,Volt\nData:,\n" + rows("{a:.5E}"),
    "infiniium two channels": "Points:,300,300\nXInc:,4.0E-06,4.0E-06\nYUnits:,Volt,Volt\nData:,,\n"
    + rows(",{a:.5E},{b:.5E}"),
    "rigol sequence": "X,CH1,Start,Increment,\nSequence,VOLT,-8.0e-05,4.000000e-06\n"
    + rows("{n},{a:.4e},"),
    "rigol tinc": "CH1(V),CH2(V),t0 =-8e-05, tInc = 4e-06,\n" + rows("{a:+.6E},{b:+.6E},,"),
    "rigol tinc with unit": "CH1V,t0 = -8e-05s, tInc = 4e-06s,\n" + rows("{a:+.6E},,"),
    "rigol ds1000": "Time,X(CH1),X(CH2)\nSecond,Volt,Volt\n" + rows("{t:.7e},{a},{b}"),
    "through a spreadsheet": "Sample Interval,4.00E-06\nTime (s),U (V)\n" + rows("{t:.2E},{a}"),
    "rigol dho": "Time(s),CH1V,CH2V\n" + rows("{t:e},{a:e},{b:e}"),
    "rigol quoted": '"Number of Data points =",300,\n"Sampling Frequency (Hz)=",250000,\n'
    '"Time (s)","Voltage (V)","Voltage (V)"\n' + rows("{t:G},{a},{b}"),
    "siglent": "Record Length,Analog:300\nSample Interval,CH1:0.0000040 CH2:0.0000040\n"
    "Vertical Units,CH1:V,,,\nHorizontal Units,us,,,\nSource,CH1,CH2\nSecond,Value,Value\n"
    + rows("{t: .11f},{a:.5f},{b:.5f}"),
    "siglent beside": "Record Length,300,,Source,CH1\nSample Interval,CH1:0.000004,,Second,Volt\n"
    + beside(["Vertical Scale,0.5,"], "{t:.8f},{a}"),
    "picoscope": "Time,Channel A\n(\u00b5s),(V)\n\n" + rows("{us:.8f},{a:.8f}"),
    "picoscope german": commas("Zeit;Kanal A\n(ms);(V)\n\n" + rows("{ms:.8f};{a:.8f}")),
    "labview": commas(
        "LabVIEW Measurement\t\nDecimal_Separator\t,\nY_Unit_Label\tVolts\t\nDelta_X\t4.0E-6\t\n"
        "***End_of_Header***\t\t\nX_Value\tVoltage (V)\tComment\n" + rows("{t:.6f}\t{a:.6f}")
    ),
    "numpy": "# time [s] signal [V]\n" + rows("{t:.18e} {a:.18e}"),
    "pandas": ",time_ms,signal_V\n" + rows("{n},{ms},{a}"),
    "title with a year": "2024,Bay 3\nt (s),U (V)\n" + rows("{t:e},{a}"),
    "time last": "U/V;t/ms\n" + rows("{a};{ms:.3f}"),
    "chinese": "时间\uff08ms\uff09,电压(V)\n" + rows("{ms:.3f},{a}"),
    "rate in a comment": "# Sample rate: 250 kHz\nCH1 (V)\n" + rows("{a}"),
    "rate beside an index": "Sample Rate,250000\nn,CH1 (V)\n" + rows("{n},{a}"),
    "dates": "fs=250000\nwhen,U (V)\n" + rows("2024-01-02 03:04:05.{n:06d},{a}"),
    "quoted decimal commas": "Time (s),U (V)\n" + commas(rows('"{t:.6f}"|"{a}"')).replace("|", ","),
    "blanks and decimal commas": "t (s)  U (V)\n" + commas(rows("{t:.6f}  {a:.4f}")),
    "footer": "t (s),U (V)\n" + rows("{t:.6f},{a}") + ",\nTotal,12.5\nEnd of data\n",
}
