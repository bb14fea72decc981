"""Time `effects` and `suggest` beside the fit that they follow. The Campaigns page shows the results.

Usage: python benchmarks/questions.py

It takes about a minute, and rewrites results/questions.csv. Times are processor seconds on one thread.
"""

import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from mlm_mtr import AdaptiveEMLMRegressor, datasets, effects, suggest

RESULTS = Path(__file__).parent / "results" / "questions.csv"
TABLES = ["slump", "jura", "enb", "concrete", "synthetic", "wq", "atp1d", "abalone"]


def table(name):
    if name != "synthetic":
        data = datasets.load(name)
        return data.X, data.Y
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 30))
    Y = np.column_stack([np.sin(X[:, 0]) + X[:, 1] * X[:, 2], np.abs(X[:, 3]) + X[:, 4]])
    return X, Y + 0.1 * rng.normal(size=Y.shape)


def timed(work, *arguments, **options):
    start = time.process_time()
    result = work(*arguments, **options)
    return result, time.process_time() - start


def measure(name):
    X, Y = table(name)
    model, fit = timed(AdaptiveEMLMRegressor(random_state=0).fit, X, Y)
    _, described = timed(effects, model, X)
    limits = {1: (None, float(np.median(np.asarray(Y)[:, 1])))} if Y.shape[1] > 1 else None
    _, suggested = timed(suggest, model, X, maximize=0, limits=limits, random_state=0)
    sizes = {"table": name, "rows": len(X), "inputs": X.shape[1], "targets": Y.shape[1]}
    return sizes | {"fit": fit, "effects": described, "suggest": suggested}


def main():
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        measure(TABLES[0])  # loads the compiled loops
        results = pd.DataFrame(map(measure, TABLES))
    results.to_csv(RESULTS, index=False, float_format="%.3f")
    print(results.round(2).to_string(index=False))


if __name__ == "__main__":
    main()
