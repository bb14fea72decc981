"""A whole weight is that many copies of a row, and a weight of zero is none."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import assert_close, problem
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.model_selection import KFold, PredefinedSplit, TimeSeriesSplit
from sklearn.pipeline import make_pipeline

from mlm_mtr import EMLMRegressor, EnsembleOfChains, SingleTarget, StackedSingleTarget

MODELS = [
    EMLMRegressor(),
    EMLMRegressor(alpha=0.3),
    EMLMRegressor(1.0, alpha=0.3, scale=False),
    EMLMRegressor(8),
    EMLMRegressor(0.2),
    EMLMRegressor(0.9, alpha=0.3),
    EMLMRegressor(8, selection="random", random_state=0),
    EMLMRegressor(0.3, selection="random", alpha=0.3, random_state=0),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def wrappers(model, cv):
    return [
        SingleTarget(model),
        StackedSingleTarget(model, cv=cv, random_state=0),
        EnsembleOfChains(model, n_chains=2, cv=cv, random_state=0),
    ]


@given(st.sampled_from(MODELS), st.integers(0, 999), st.sampled_from([0, 8]))
def test_whole_weights_are_copies(model, seed, repeats):
    X, Y, new = problem(30, repeats=repeats, seed=seed)
    weights = np.random.default_rng(seed).integers(0, 4, len(X))
    copies = np.repeat(np.arange(len(X)), weights)
    weighted = clone(model).fit(X, Y, sample_weight=weights)
    repeated = clone(model).fit(X[copies], Y[copies])
    assert set(weighted.reference_indices_) == set(copies[repeated.reference_indices_])
    assert_close(weighted.predict(new), repeated.predict(new), Y, 1e-7)


@every_model
@pytest.mark.parametrize("repeats", [0, 10])
def test_whole_weights_are_copies_in_the_wrappers(model, repeats):
    X, Y, new = problem(36, repeats=repeats)
    Y[::6, 1] = np.nan
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    copies = np.repeat(np.arange(len(X)), weights)
    fold = np.arange(len(X)) % 3
    pairs = zip(wrappers(model, PredefinedSplit(fold)), wrappers(model, PredefinedSplit(fold[copies])), strict=True)
    for weighted, repeated in pairs:
        weighted.fit(X, Y, sample_weight=weights)
        repeated.fit(X[copies], Y[copies])
        assert_close(weighted.predict(new), repeated.predict(new), Y)


@every_model
@pytest.mark.parametrize("cv", [3, KFold(3), TimeSeriesSplit(2)], ids=["number", "folds", "time"])
def test_a_row_of_weight_zero_is_left_out(model, cv):
    X, Y, new = problem(40)
    weights = np.linspace(0.5, 2, 40)
    at = [0, 9, 9, 40]
    wild_X = np.insert(X, at, [[1e4], [-1e4], [np.nan], [0.5]], axis=0)
    wild_Y = np.insert(Y, at, [[1e9], [0], [1], [np.inf]], axis=0)
    for estimator in [clone(model), *wrappers(model, cv)]:
        clean = estimator.fit(X, Y, sample_weight=weights).predict(new)
        schema = estimator.schema_
        estimator.fit(wild_X, wild_Y, sample_weight=np.insert(weights, at, 0))
        assert_close(estimator.predict(new), clean, Y, 1e-9)
        assert estimator.schema_ == schema


@pytest.mark.parametrize("alpha", [0, 0.3])
def test_any_weights_give_weighted_least_squares(alpha):
    X, Y, new = problem()
    v = np.random.default_rng(0).exponential(size=len(X))
    model = EMLMRegressor(12, alpha=alpha, scale=False).fit(X, Y, sample_weight=pd.Series(v, index=range(5, 65)))
    R = X[model.reference_indices_]
    D = cdist(X, R)
    B = np.linalg.solve(D.T @ (v[:, None] * D) + alpha * np.eye(12), D.T @ (v[:, None] * Y))
    assert_close(model.predict(new), cdist(new, R) @ B, Y, 1e-8)


@pytest.mark.parametrize("model", [MODELS[0], MODELS[1]], ids=repr)
def test_weighted_shortcuts_equal_clones(model):
    X, Y, new = problem(30, repeats=12)
    v = np.random.default_rng(0).exponential(size=len(X))
    model = clone(model).set_params(scale=False)
    for ours, cloned in zip(wrappers(model, KFold(3)), wrappers(make_pipeline(model), KFold(3)), strict=True):
        ours.fit(X, Y, sample_weight=v)
        cloned.fit(X, Y, emlmregressor__sample_weight=v)
        assert_close(ours.predict(new), cloned.predict(new), Y)


@pytest.mark.parametrize("model", [EMLMRegressor(), EMLMRegressor(1)], ids=repr)
def test_equal_rows_give_their_weighted_mean(model):
    assert model.fit(np.ones((2, 1)), [0, 4], sample_weight=[1.5, 0.5]).predict([[1]]) == pytest.approx(1)


@pytest.mark.parametrize("model", [EMLMRegressor(), SingleTarget(EMLMRegressor())], ids=repr)
@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1, 1], "-1.0 at position 1"),
        ([1, 1, np.nan], "nan at position 2"),
        ([0, 0, 0], "Every sample_weight is zero"),
        ([1, 1], "there are 3 rows"),
    ],
)
def test_bad_weights_are_named(model, weights, message):
    with pytest.raises(ValueError, match=message):
        model.fit([[0], [1], [2]], [0, 1, 2], sample_weight=weights)
