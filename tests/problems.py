"""Test problems, and a comparison in shares of each target's range."""

import numpy as np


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
