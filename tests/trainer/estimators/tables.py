"""Seeded feature tables for the estimators' tests and benchmark."""

import numpy as np


def clustered(row_count, *, classes=4, features=20, separation=1.0, seed=0):
    """Standardised rows: twelve hidden causes (class, site, chance) behind noisy features."""
    rng = np.random.default_rng(seed)
    class_causes = rng.normal(size=(classes, 12)) * separation
    site_causes = rng.normal(size=(20, 12)) * 0.5
    mixing = rng.normal(size=(12, features)) / 12**0.5
    labels = np.arange(row_count) % classes
    causes = class_causes[labels] + site_causes[rng.integers(20, size=row_count)]
    causes += rng.normal(size=causes.shape) * 0.7
    rows = np.tanh(causes @ mixing) + 0.3 * rng.normal(size=(row_count, features))
    return (rows - rows.mean(axis=0)) / rows.std(axis=0), labels
