"""Test problems, and a comparison in shares of each target's range."""

import numpy as np
import pandas as pd


def problem(n=60, inputs=4, targets=3, repeats=0, seed=0):
    """X, Y and new rows. The targets are related, noisy and in different units; the last one is skewed."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n + 15, inputs)) * np.arange(1, inputs + 1)
    X, new = X[np.r_[:n, rng.integers(n // 2, size=repeats)]], np.vstack([X[n:], X[:3]])
    Y = np.sin(X @ rng.normal(size=(inputs, targets)) / 2) + X[:, :1] + 0.1 * rng.normal(size=(len(X), targets))
    Y[n::2] = Y[[np.flatnonzero((x == X).all(axis=1))[0] for x in X[n::2]]]  # half the copies repeat the targets too
    Y[:, -1] = np.exp(2 * Y[:, -1])
    return X, Y * 10.0 ** (np.arange(targets) % 3) + 5, new


def assert_close(ours, theirs, Y, tolerance=1e-5):
    assert ours.shape == theirs.shape
    assert (np.abs(ours - theirs) / (np.nanmax(Y, axis=0) - np.nanmin(Y, axis=0))).max() <= tolerance


def field_table(n, seed=0):
    """A frame with numbers, labels, dates and gaps, two noisy targets, and the first one's true value."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"depth": rng.uniform(size=n), "rain": rng.uniform(size=n)})
    frame["soil"] = rng.choice(["clay", "loam", "sand"], n)
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(365, size=n), "D")
    frame["true_crop"] = 5 + np.sin(6 * frame.depth) + (frame.soil == "loam")
    frame["crop"] = frame.true_crop + 0.7 * rng.normal(size=n)
    frame["moisture"] = (frame.rain + frame.crop / 5 + 0.1 * rng.normal(size=n)).mask(rng.uniform(size=n) < 0.1)
    return frame.assign(rain=frame.rain.mask(rng.uniform(size=n) < 0.1))
