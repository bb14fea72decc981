"""Time the adaptive model on all cores, from a thousand rows to a million. The Accuracy page shows the results.

Usage: python benchmarks/scaling.py

Every job runs in a fresh process, one at a time, so run it on an idle machine. The peers are default CatBoost, and
release 0.1.0 of this package, which is taken from the repository's history.
"""

import resource
import subprocess
import sys
import tarfile
import time
from concurrent.futures import ProcessPoolExecutor
from io import BytesIO
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
RELEASE = "3feb09e"
NEW_ROWS = 1000
JOBS = [
    ("release 0.1.0", 1000, 3),
    ("adaptive", 1000, 3),
    ("adaptive", 20_000, 2),
    ("adaptive", 200_000, 2),
    ("adaptive", 1_000_000, 2),
    ("catboost", 1_000_000, 2),
]


def table(n_rows, n_targets):
    """Thirty uniform inputs, of which a few matter, and noise of 0.1."""
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, 30))
    signal = np.sin(4 * X[:, :n_targets]) + X[:, [3]] * X[:, [4]] + (X[:, [5]] > 0.5)
    return X, signal + 0.1 * rng.normal(size=signal.shape)


def make(name, release_folder):
    if name == "catboost":
        from catboost import CatBoostRegressor

        return CatBoostRegressor(loss_function="MultiRMSE", verbose=False, allow_writing_files=False)
    if name != "adaptive":
        sys.path.insert(0, release_folder)
    from mlm_mtr import AdaptiveEMLMRegressor

    for n_rows in (450, 550):  # compiles or loads the loops of both precisions
        AdaptiveEMLMRegressor(random_state=0, cv=2).fit(*table(n_rows, 1))
    return AdaptiveEMLMRegressor(random_state=0)


def measure(name, n_rows, n_targets, release_folder):
    X, Y = table(n_rows + NEW_ROWS, n_targets)
    model = make(name, release_folder)
    start = time.perf_counter()
    predicted = model.fit(X[:n_rows], Y[:n_rows]).predict(X[n_rows:])
    seconds = time.perf_counter() - start
    one_row = []
    for row in X[:200]:
        start = time.perf_counter()
        model.predict(row[None])
        one_row.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    figures = {"seconds": seconds, "one_row_ms": 1e3 * np.median(one_row), "peak_gb": peak / 1e9}
    return {"model": name, "rows": n_rows, "targets": n_targets, "rmse": np.std(predicted - Y[n_rows:])} | figures


def main():
    rows = []
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "mlm_mtr"], cwd=HERE.parent)
        with tarfile.open(fileobj=BytesIO(archive)) as release:
            release.extractall(folder, filter="data")
        for job in JOBS:
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                rows.append(fresh.submit(measure, *job, folder).result())
            print(rows[-1], flush=True)
    pd.DataFrame(rows).to_csv(HERE / "results" / "scaling.csv", index=False, float_format="%.4g")


if __name__ == "__main__":
    main()
