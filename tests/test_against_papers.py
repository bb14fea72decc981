"""Every shortcut against the literal methods."""

from functools import partial

import literal
import numpy as np
import pandas as pd
import pytest
from problems import assert_close, problem
from scipy.interpolate import RBFInterpolator
from sklearn.base import clone
from sklearn.model_selection import KFold, ShuffleSplit

from mlm_mtr import (
    DOBSCV,
    EMLMRegressor,
    EnsembleOfChains,
    MLMRegressor,
    SingleTarget,
    SparseMLMRegressor,
    StackedSingleTarget,
)
from mlm_mtr.solvers import refinement

BASES = pytest.mark.parametrize(
    ("model", "base"), [(EMLMRegressor(), literal.emlm), (MLMRegressor(), literal.mlm)], ids=["EMLM", "MLM"]
)
ORDERS = [(2, 0, 1), (2, 1, 0), (0, 1, 2)]


def check_wrappers(model, base, X, Y, new, splits, orders=ORDERS):
    for ours, theirs in [
        (SingleTarget(model), literal.single_target),
        (StackedSingleTarget(model, cv=splits), literal.stacked),
        (EnsembleOfChains(model, orders=orders, cv=splits), partial(literal.chains, orders=orders)),
    ]:
        assert_close(ours.fit(X, Y).predict(new), literal.scaled(partial(theirs, base, splits=splits), X, Y, new), Y)


@BASES
@pytest.mark.parametrize(("n", "repeats"), [(60, 0), (50, 40), (260, 40)])
def test_wrappers(model, base, n, repeats):
    X, Y, new = problem(n, repeats=repeats)
    check_wrappers(model, base, X, Y, new, list(DOBSCV(5, random_state=0).split(X)))


@BASES
@pytest.mark.parametrize("name", ["jura", "sf1"])
def test_wrappers_on_real_data(load, model, base, name):
    data = load(name)
    X, Y = pd.get_dummies(data.X).to_numpy(float), data.Y.to_numpy()
    X, Y, new = X[40:, np.ptp(X[40:], axis=0) > 0], Y[40:], X[:40, np.ptp(X[40:], axis=0) > 0]
    check_wrappers(model, base, X, Y, new, list(DOBSCV(10, random_state=0).split(X)), ORDERS[:1])


@BASES
def test_wrappers_with_a_ridge(model, base):
    X, Y, new = problem(repeats=20)
    check_wrappers(clone(model).set_params(alpha=0.01), partial(base, alpha=0.01), X, Y, new, list(KFold(3).split(X)))


@pytest.mark.parametrize("cv", [KFold(4), ShuffleSplit(12, test_size=0.5, train_size=0.4, random_state=0)])
@pytest.mark.parametrize("kind", ["emlm", "all", "paired"])
def test_stacks_choose_references_once_and_refit_the_coefficients(kind, cv):
    X, Y, new = problem(80, targets=2)
    splits = list(cv.split(X))

    def stage(X, Y, new):
        chosen = literal.maximin(X, 12)

        def predict(rows, y, new):
            T = y[chosen if kind == "paired" else rows]
            Z = y[rows] if kind == "emlm" else literal.cdist(y[rows], T)
            Z = literal.cdist(new, X[chosen]) @ literal.coefficients(literal.cdist(X[rows], X[chosen]), Z, 0)
            return Z if kind == "emlm" else np.array([literal.multilaterate(T, delta) for delta in Z])

        folds = np.full((len(splits), *Y.shape), np.nan)
        for fold, (train, test) in zip(folds, splits, strict=True):
            fold[test] = np.hstack([predict(train, y[:, None], X[test]) for y in Y.T])
        return np.hstack([predict(slice(None), y[:, None], new) for y in Y.T]), np.nanmean(folds, axis=0)

    def stack(X, Y, new):
        first, meta = stage(X, Y, new)
        return stage(np.hstack([X, meta]), Y, np.hstack([new, first]))[0]

    model = EMLMRegressor(12) if kind == "emlm" else MLMRegressor(12, output_references=kind)
    assert_close(StackedSingleTarget(model, cv=cv).fit(X, Y).predict(new), literal.scaled(stack, X, Y, new), Y)


@pytest.mark.parametrize("repeats", [0, 30])
def test_joint_mlm(repeats):
    X, Y, new = problem(repeats=repeats)
    theirs = literal.scaled(lambda X, Y, new: literal.mlm(X, Y)(new), X, Y, new)
    assert_close(MLMRegressor().fit(X, Y).predict(new), theirs, Y)


@pytest.mark.parametrize("alpha", [0.0, 0.1])
@pytest.mark.parametrize("selection", ["maximin", "random"])
@pytest.mark.parametrize("targets", [1, 2])
@pytest.mark.parametrize("kind", ["emlm", "all", "paired"])
def test_fewer_references(kind, targets, selection, alpha):
    X, Y, new = problem(targets=targets, repeats=60)
    settings = {"selection": selection, "alpha": alpha, "random_state": 0}
    model = EMLMRegressor(30, **settings) if kind == "emlm" else MLMRegressor(30, output_references=kind, **settings)
    kept = model.fit(X, Y).reference_indices_

    def method(X, Y, new):
        assert selection == "random" or list(kept) == literal.maximin(X, 30)
        if kind == "emlm":
            return literal.emlm(X, Y, kept, alpha)(new)
        return literal.mlm(X, Y, kept, alpha, Y[kept] if kind == "paired" else Y)(new)

    assert_close(model.predict(new), literal.scaled(method, X, Y, new), Y)


@pytest.mark.parametrize(("p", "targets"), [(0.2, 1), (0.6, 2), (1.0, 1)])
def test_sparse_mlm(p, targets):
    X, Y, new = problem(50, inputs=2, targets=targets)  # no copies: rounding decides how many of those survive
    model = SparseMLMRegressor(p).fit(X, Y)

    def method(X, Y, new):
        alive, predict = literal.sparse_mlm(X, Y, p, model.alpha)
        np.testing.assert_array_equal(X[model.reference_indices_], X[alive])
        return predict(new)

    assert_close(model.predict(new), literal.scaled(method, X, Y, new), Y)


@pytest.mark.parametrize("n", [50, 3400])  # the larger one has several tiles, and a float32 factor
def test_full_emlm_is_scipys_interpolator(n):
    X, Y, new = problem(n, inputs=6)
    theirs = RBFInterpolator(X, Y, kernel="linear", degree=-1)(new)
    assert_close(EMLMRegressor(scale=False).fit(X, Y).predict(new), theirs, Y, 1e-10)


def test_float64_takes_over_when_float32_fails():
    rng = np.random.default_rng(0)
    X, y = rng.uniform(size=(3200, 1)), rng.uniform(size=(3200, 1))
    X[1] = X[0] + 1e-8
    with pytest.raises(np.linalg.LinAlgError):
        refinement.solve_in_float32(X, y)
    assert_close(EMLMRegressor().fit(X, y).predict(X), y, y, 1e-5)


def test_cubic_mlm_at_its_lower_rank():
    X, Y, new = problem(2100, targets=1)
    theirs = literal.scaled(lambda X, Y, new: literal.mlm(X, Y, alpha=1e-3)(new), X, Y, new)
    assert_close(MLMRegressor(alpha=1e-3).fit(X, Y).predict(new), theirs, Y)
