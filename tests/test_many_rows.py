"""Memory maps and Dask clusters give the answer of a fit in memory."""

import os
import signal
import time
import tracemalloc
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import literal
import numpy as np
import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config
from problems import assert_close, field_table, problem
from sklearn.base import BaseEstimator, RegressorMixin, clone

from mlm_mtr import (
    AdaptiveEMLMRegressor,
    EMLMRegressor,
    EnsembleOfChains,
    MLMRegressor,
    SingleTarget,
    StackedSingleTarget,
)

WORKER_BYTES = 600e6
STREAMING = [
    (EMLMRegressor(40), 2),
    (EMLMRegressor(40, selection="random", alpha=0.1, random_state=0), 1),
    (MLMRegressor(40), 1),
    (MLMRegressor(40, output_references="paired"), 2),
]


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": WORKER_BYTES}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize(("model", "targets"), [*STREAMING, (SingleTarget(MLMRegressor(40)), 2)], ids=repr)
def test_a_memory_map_is_not_copied(model, targets, tmp_path):
    X, Y, new = problem(300_000, inputs=50, targets=targets)
    np.save(tmp_path / "X.npy", X := X.astype(np.float32))
    tracemalloc.start()
    mapped = clone(model).fit(np.load(tmp_path / "X.npy", mmap_mode="r"), Y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.size * 8 * 0.7
    assert_close(mapped.predict(new), clone(model).fit(X.astype(float), Y).predict(new), Y, 1e-9)


def test_binned_output_references_change_nothing_visible():
    X, Y, new = problem(10_500, targets=1)
    model = MLMRegressor(20).fit(X, Y)

    def method(X, Y, new):
        R = X[model.reference_indices_]
        weights = literal.cdist(new, R) @ np.linalg.pinv(literal.cdist(X, R))
        deltas = np.hstack([weights @ literal.cdist(Y, T) for T in np.array_split(Y, 20)])
        return np.array([literal.multilaterate(Y, delta) for delta in deltas])

    assert_close(model.predict(new), literal.scaled(method, X, Y, new), Y)


@pytest.mark.parametrize(("model", "targets"), STREAMING, ids=repr)
def test_a_cluster_gives_the_same_model(client, model, targets):
    X, Y, new = problem(25_000, targets=targets)
    lazy = clone(model).fit(da.from_array(X, chunks=(4000, 3)), da.from_array(Y, chunks=7001))
    local = clone(model).fit(X, Y)
    np.testing.assert_array_equal(lazy.reference_indices_, local.reference_indices_)
    predicted = lazy.predict(da.from_array(new, chunks=(5, 2)))
    assert isinstance(predicted, da.Array)
    assert_close(predicted.compute(), local.predict(new), Y, 1e-7)


def test_unknown_and_empty_chunks(client):
    X, Y, _ = problem(300)
    keep = (X[:, 0] > 0.3) & (np.arange(300) >= 50)
    lazy_X, lazy_y = (da.from_array(A, chunks=50)[da.from_array(keep, chunks=50)] for A in (X, Y[:, 0]))
    expected = EMLMRegressor(20).fit(X[keep], Y[keep, 0]).predict(X[keep])
    for y in (lazy_y, Y[keep, 0]):
        np.testing.assert_allclose(EMLMRegressor(20).fit(lazy_X, y).predict(lazy_X).compute(), expected)


def test_bad_blocks_are_named(client):
    X, Y, _ = problem(300)
    model = EMLMRegressor(20).fit(X, Y)
    X[290, 2] = np.nan
    bad = da.from_array(X, chunks=(50, 4))
    for job in (lambda: clone(model).fit(bad, Y), model.predict(bad).compute):
        with pytest.raises(ValueError, match="NaN in column 2"):
            job()
    with pytest.raises(ValueError, match="y has 299 rows"):
        clone(model).fit(bad, Y[1:])
    with pytest.raises(ValueError, match="3 features"):
        model.predict(bad[:, :3])


def test_a_table_larger_than_the_workers_memory(client):
    X = da.random.default_rng(0).random((1_600_000, 100), chunks=(25_000, 100))
    assert X.nbytes > 2 * WORKER_BYTES
    workers = set(client.nthreads())
    model = EMLMRegressor(150, selection="random", random_state=0).fit(X, X.mean(axis=1))
    assert model.score(X[:1000].compute(), X[:1000].mean(axis=1).compute()) > 0.9
    assert set(client.nthreads()) == workers


def test_jobs_spread_over_the_cluster(client):
    class Witness(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            self.process_ = os.getpid()
            return self

        def predict(self, X):
            return np.full(len(X), self.process_)

    X, Y, new = problem()
    with parallel_config("dask"):
        processes = SingleTarget(Witness(), n_jobs=-1).fit(X, Y).predict(new)
        spread = [
            w(MLMRegressor(), random_state=0, n_jobs=-1).fit(X, Y) for w in (EnsembleOfChains, StackedSingleTarget)
        ]
    assert set(processes.ravel()) <= set(client.run(os.getpid).values())
    for model in spread:
        assert_close(model.predict(new), clone(model).set_params(n_jobs=None).fit(X, Y).predict(new), Y, 1e-9)


def test_the_model_reaches_each_worker_once_and_its_warnings_come_back(client, tmp_path):
    arrivals = tmp_path / "arrivals"

    class Counted(EMLMRegressor):
        def __setstate__(self, state):
            vars(self).update(state)
            with arrivals.open("a") as log:
                print(os.getpid(), file=log)

    X, Y, _ = problem(200)
    model = Counted(20).fit(X, Y)
    X[150, 1] = 99
    with pytest.warns(UserWarning, match="'x1' has values far outside") as told:
        model.predict(da.from_array(X, chunks=(10, 4))).compute()
        deadline = time.monotonic() + 30
        while not told.list and time.monotonic() < deadline:  # the warning travels apart from the result
            time.sleep(0.01)
    counts = [arrivals.read_text().split().count(str(pid)) for pid in client.run(os.getpid).values()]
    assert max(counts) == 1


def test_a_worker_lost_in_the_middle_of_a_fit(client, tmp_path):
    X, Y, new = problem(6000)
    reads = tmp_path / "reads"

    def fragile(block, block_id):
        """The worker that reads the fourth chunk dies in the last pass, that of the least-squares sums."""
        if block_id[0] == 3:
            with Path(reads).open("a") as log:
                log.write("x")
            if reads.read_text() == "xxxx":
                os.kill(os.getpid(), signal.SIGKILL)
        return block

    lazy = da.from_array(X, chunks=(1000, 4)).map_blocks(fragile, meta=X[:0])
    model = EMLMRegressor(60).fit(lazy, Y)
    assert reads.read_text() == "xxxxx"
    assert_close(model.predict(new), EMLMRegressor(60).fit(X, Y).predict(new), Y, 1e-7)


def test_a_worker_lost_in_the_middle_of_an_adaptive_fit(client, tmp_path):
    field_table(3000).to_parquet(tmp_path / "table.parquet", row_group_size=1000)
    table = dd.read_parquet(tmp_path / "table.parquet", split_row_groups=True)
    reads = tmp_path / "reads"

    def fragile(part, partition_info):
        """The worker that reads the second partition dies in the last pass, that of the sums."""
        if partition_info["number"] == 1:
            with reads.open("a") as log:
                log.write("x")
            if reads.read_text() == "xxxx":
                os.kill(os.getpid(), signal.SIGKILL)
        return part

    def predictions(table):
        model = AdaptiveEMLMRegressor(n_references=30, cv=2, random_state=0).fit(table[inputs], table.crop)
        return model.predict(field_table(50, seed=1)[inputs])

    inputs = ["depth", "rain", "soil", "day"]
    client.wait_for_workers(2)
    with dask.config.set({"mlm_mtr.sample_rows": 200}):
        disturbed = predictions(table.map_partitions(fragile, meta=table.head(0, compute=False)))
        assert reads.read_text().startswith("xxxxx")
        np.testing.assert_allclose(disturbed, predictions(table), rtol=1e-9)
