"""Dask DataFrames give the answer of a fit in memory. The tests with real workers are in test_many_rows."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from problems import problem
from sklearn.base import clone

from mlm_mtr import (
    EMLMRegressor,
    EnsembleOfChains,
    MLMClassifier,
    MLMRegressor,
    SingleTarget,
    SparseMLMRegressor,
    StackedSingleTarget,
)


@pytest.fixture(autouse=True)
def in_this_process():
    with dask.config.set(scheduler="synchronous"):
        yield


def numeric_frame(n=120):
    X, Y, _ = problem(n, targets=2)
    frame = pd.DataFrame(np.hstack([X, Y]), columns=list("abcduv"))
    return frame.assign(c=(10 * frame.c).round().astype("Int64"), d=frame.d > 2)


@pytest.mark.parametrize(
    "model",
    [
        EMLMRegressor(20),
        MLMRegressor(),
        SparseMLMRegressor(max_iter=5),
        MLMClassifier(20),
        SingleTarget(EMLMRegressor(20)),
        StackedSingleTarget(EMLMRegressor(), cv=3, random_state=0),
        EnsembleOfChains(EMLMRegressor(), cv=3, random_state=0),
    ],
    ids=repr,
)
def test_a_dask_frame_gives_the_same_model(model):
    frame = numeric_frame()
    frame["kind"] = np.where(frame.u > frame.u.median(), "high", "low")
    frame["row"] = np.arange(120)
    lazy = dd.from_pandas(frame, npartitions=4).query("row < 30 or row >= 70")  # one partition is empty
    frame = lazy.compute()
    inputs, targets = list("abcd"), "kind" if isinstance(model, MLMClassifier) else ["u", "v"]
    spread = clone(model).fit(lazy[inputs], lazy[targets])
    local = clone(model).fit(frame[inputs], frame[targets])
    assert spread.schema_ == local.schema_
    predicted = spread.predict(lazy[inputs])
    assert isinstance(predicted, np.ndarray if hasattr(model, "estimator") else da.Array)
    assert np.asarray(predicted).ravel().tolist() == pytest.approx(local.predict(frame[inputs]).ravel().tolist())
    assert spread.score(lazy[inputs], lazy[targets]) == pytest.approx(local.score(frame[inputs], frame[targets]))


@pytest.mark.parametrize("model", [EMLMRegressor(10), MLMClassifier(10)], ids=repr)
def test_rows_that_come_in_another_order_each_time(model):
    frame = numeric_frame().assign(high=lambda frame: (frame.a > 0.5).astype(int))
    lazy = dd.from_pandas(frame, npartitions=3)
    rngs = {first: np.random.default_rng(first) for first in lazy.divisions}  # the partitions run in any order
    lazy = lazy.map_partitions(lambda part: part.sample(frac=1, random_state=rngs[part.index[0]]), meta=frame[:0])
    assert not lazy.compute().index.equals(lazy.compute().index)
    # With inputs and targets out of step, R² would be about 0 and the accuracy about a half.
    assert clone(model).fit(lazy[["a"]], lazy.high).score(lazy[["a"]], lazy.high) > 0.85


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_nullable_and_arrow_columns_are_numbers(backend):
    frame = numeric_frame()
    lazy = dd.from_pandas(frame.convert_dtypes(dtype_backend=backend), npartitions=2)
    inputs = list("abcd")
    spread = EMLMRegressor(10).fit(lazy[inputs], lazy.u).predict(lazy[inputs])
    local = EMLMRegressor(10).fit(frame[inputs], frame.u).predict(frame[inputs])
    np.testing.assert_allclose(spread, local)


def test_weights_and_gaps_on_a_cluster():
    frame = numeric_frame().assign(weight=np.arange(120) % 4)
    frame.loc[:40, "weight"] = 0
    frame.loc[50, "u"] = np.nan
    fitted = []
    for table in (frame, dd.from_pandas(frame, npartitions=4)):
        with pytest.warns(UserWarning, match="NaN in column 'u', so 1 of"):
            fitted.append(EMLMRegressor(15).fit(table[["a", "b"]], table.u, sample_weight=table.weight))
    np.testing.assert_array_equal(*(model.reference_indices_ for model in fitted))
    np.testing.assert_allclose(*(model.predict(frame[["a", "b"]]) for model in fitted))


def test_bad_columns_of_a_dask_frame_are_named():
    frame = numeric_frame()
    lazy = dd.from_pandas(frame.assign(soil="clay", c=frame.c.mask(frame.index == 100)), npartitions=3)
    model = EMLMRegressor(10).fit(frame[["a", "c"]], frame.u)
    for job, message in [
        (lambda: clone(model).fit(lazy[["a", "soil"]], lazy.u), "'soil' of X.*Adaptive"),
        (lambda: clone(model).fit(lazy[["a", "c"]], lazy.u), "NaN in column 'c'"),
        (lambda: model.predict(lazy[["a", "c"]]).compute(), "NaN in column 'c'"),
        (lambda: model.predict(lazy[["c", "a"]]), "same order"),
    ]:
        with pytest.raises(ValueError, match=message):
            job()
