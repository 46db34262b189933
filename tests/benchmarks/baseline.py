"""The library baseline: the voiceprint method as a good engineer would assemble it.

PyWavelets, a carrier and a filter computed once, resample_poly, python_speech_features (faster
than librosa, and far quicker to import) and the SVC of scikit-learn.

As a program it is the baseline's `monitor`: it judges float32 samples from standard input.
"""

import json
import pickle
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pywt
from python_speech_features import delta, mfcc
from scipy.signal import firwin, resample_poly
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

WINDOW_S = 0.5
CARRIER_HZ = 38_400
AUDIO_RATE_HZ = 16_000


class Baseline:
    def __init__(self, rate_hz, mains_hz=50, classifier=None):
        self.classifier = classifier
        self.frame_s = 1 / mains_hz
        times_s = np.arange(round(WINDOW_S * rate_hz)) / rate_hz
        self.carrier = np.cos(2 * np.pi * CARRIER_HZ * times_s).astype(np.float32)
        self.up, self.down = Fraction(AUDIO_RATE_HZ, round(rate_hz)).as_integer_ratio()
        # The filter that resample_poly would otherwise design on every call.
        taps = firwin(20 * self.down + 1, 1 / self.down, window=("kaiser", 5.0))
        self.taps = taps.astype(np.float32)

    def features(self, samples):
        approximation, *details = pywt.wavedec(samples, "sym4", level=4)
        sigma = np.median(np.abs(details[-1])) / 0.6745
        threshold = np.float32(sigma * np.sqrt(2 * np.log(len(samples))))
        details = [pywt.threshold(detail, threshold, "soft") for detail in details]
        denoised = pywt.waverec([approximation, *details], "sym4")[: len(samples)]
        audio = resample_poly(denoised * self.carrier, self.up, self.down, window=self.taps)
        static = mfcc(
            audio,
            AUDIO_RATE_HZ,
            winlen=self.frame_s,
            winstep=self.frame_s / 2,
            preemph=0,
            ceplifter=0,
            appendEnergy=False,
            winfunc=np.hamming,
        )[:, 1:]
        first = delta(static, 2)
        frames = np.hstack([static, first, delta(first, 2)])
        return np.concatenate([frames.mean(axis=0), frames.std(axis=0)])

    def fit(self, windows, labels):
        rows = [self.features(window) for window in windows]
        self.classifier = make_pipeline(StandardScaler(), SVC(C=10)).fit(rows, labels)
        return self

    def verdict(self, samples):
        return str(self.classifier.predict(self.features(samples)[None])[0])


def main():
    classifier_path, rate_hz = sys.argv[1:]
    baseline = Baseline(int(rate_hz), classifier=pickle.loads(Path(classifier_path).read_bytes()))
    size = baseline.carrier.nbytes
    while len(block := sys.stdin.buffer.read(size)) == size:
        samples = np.frombuffer(bytearray(block), np.float32)
        print(json.dumps({"verdict": baseline.verdict(samples)}), flush=True)


if __name__ == "__main__":
    main()
