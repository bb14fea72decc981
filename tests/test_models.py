"""Inputs that break similar tools."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from problems import assert_close, problem
from sklearn.base import clone

from mlm_mtr import (
    EMLMRegressor,
    EnsembleOfChains,
    MLMRegressor,
    SingleTarget,
    SparseMLMRegressor,
    StackedSingleTarget,
)
from mlm_mtr.runtime import memory

MODELS = [EMLMRegressor(), MLMRegressor(), SparseMLMRegressor(), EMLMRegressor(0.5), MLMRegressor(0.5, alpha=1e-3)]
WRAPPED = [
    wrapper
    for model in (EMLMRegressor(), MLMRegressor(), EMLMRegressor(0.5))
    for wrapper in (
        SingleTarget(model),
        StackedSingleTarget(model, cv=2, random_state=0),
        EnsembleOfChains(model, cv=2, random_state=0),
    )
]
every_model = pytest.mark.parametrize("model", MODELS + WRAPPED, ids=repr)


def predict(model, X, y, new):
    return clone(model).fit(X, y).predict(new)


@every_model
def test_repeated_rows(model):
    X = [[0], [1], [1], [2]]
    assert np.isfinite(predict(model, X, [0, 2, 4, 6], X)).all()
    np.testing.assert_allclose(predict(EMLMRegressor(), X, [0, 2, 4, 6], X), [0, 3, 3, 6], atol=1e-12)


@every_model
def test_equal_rows_give_the_mean(model):
    np.testing.assert_allclose(
        predict(model, np.ones((8, 2)), [1, 1, 1, 1, 1, 1, 1, 9], [[1, 1], [5, 0]]),
        2,
        atol=1.2 if hasattr(model, "cv") else 1e-12,
    )


@every_model
def test_constant_columns_are_ignored_and_tiny_ones_count(model):
    X, Y, new = problem(30)
    noise = np.where(np.arange(30) % 2, 0.1 + 0.2, 0.3)
    wider, new_wider = np.column_stack([X, noise, np.full(30, 7)]), np.column_stack([new, new[:, :2]])
    assert_close(predict(model, wider, Y, new_wider), predict(model, X, Y, new), Y, 1e-8)
    tiny = [1e-12, 1, 1, 1]
    assert_close(predict(model, X * tiny, Y, new * tiny), predict(model, X, Y, new), Y, 1e-8)


@every_model
def test_a_constant_target(model):
    X, Y, new = problem(30, targets=1)
    both = predict(model, X, np.column_stack([Y, np.full(30, 0.1)]), new)
    np.testing.assert_array_equal(both[:, 1], 0.1)
    np.testing.assert_array_equal(predict(model, X, np.full(30, 0.1), new), 0.1)
    if not isinstance(model, EnsembleOfChains):
        assert_close(both[:, :1], predict(model, X, Y, new), Y, 1e-7)


@pytest.mark.parametrize("model", [*MODELS, WRAPPED[0], EMLMRegressor(scale=False)], ids=repr)
def test_a_single_row(model):
    np.testing.assert_array_equal(predict(model, [[1, 2]], [[3, -4]], [[0, 0], [1, 2]]), [[3, -4], [3, -4]])


def test_identical_targets_stay_identical():
    X, Y, new = problem(targets=1)
    first, second = predict(MLMRegressor(), X, np.hstack([Y, Y]), 3 * new).T
    np.testing.assert_allclose(first, second, rtol=1e-12)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_shifting_unscaled_inputs(model):
    model, X, y = clone(model).set_params(scale=False), 3.0 * np.arange(12)[:, None] ** 2, np.sin(np.arange(12))
    np.testing.assert_allclose(predict(model, X + 1.7e9, y, X + 1.7e9 + 1), predict(model, X, y, X + 1), atol=1e-7)


@every_model
def test_the_units_of_a_target(model):
    X, Y, new = problem(30)
    factor, shift = np.array([1e6, 1, 1]), np.array([0, 500, 0])
    assert_close((predict(model, X, Y * factor + shift, new) - shift) / factor, predict(model, X, Y, new), Y, 1e-7)


@every_model
def test_predictions_have_the_rank_of_y(model):
    X, Y, new = problem(20, targets=1)
    assert predict(model, X, Y, new).shape == (len(new), 1)
    assert predict(model, X, Y[:, 0], new).shape == (len(new),)


@every_model
@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_gaps_in_the_inputs_are_named(model, value, cause):
    X, Y, _ = problem(20)
    good = pd.DataFrame(X, columns=list("abcd"))
    bad = good.assign(c=np.r_[X[1:, 2], value])
    for train in (bad, good):
        with pytest.raises(ValueError, match=f"{cause} in column 'c'"):
            predict(model, train, Y, bad)


@every_model
def test_reordered_columns(model):
    X, Y, _ = problem(20)
    frame = pd.DataFrame(X, columns=list("abcd"))
    with pytest.raises(ValueError, match="feature names should match"):
        predict(model, frame, Y, frame[list("bacd")])


@pytest.mark.parametrize("model", [*MODELS[:3], EMLMRegressor(alpha=1), *WRAPPED[:3]], ids=repr)
def test_a_full_model_that_cannot_fit_is_refused(model, monkeypatch):
    monkeypatch.setattr(memory, "container_room", lambda: 4e9)
    for rows in (150_000, 30_000):
        with pytest.raises(MemoryError, match=r"needs about [\d,.]+ GB.*n_references"):
            clone(model).fit(np.zeros((rows, 1)), np.zeros(rows))


def test_a_joint_mlm_with_too_many_outputs_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "container_room", lambda: 2e9)
    with pytest.raises(MemoryError, match="paired"):
        MLMRegressor(1000, selection="random").fit(np.arange(1e5)[:, None], np.zeros((100_000, 2)))


@pytest.mark.parametrize("model", [EMLMRegressor(), StackedSingleTarget(EMLMRegressor())], ids=repr)
def test_a_million_rows_are_predicted_in_blocks(model):
    X, Y, _ = problem(100, targets=1)
    model, many = clone(model).fit(X, Y), np.tile(X + 0.1, (10_000, 1))
    tracemalloc.start()
    predicted = model.predict(many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(many) * len(X) / 4  # a quarter of the distance matrix
    assert_close(predicted[-100:], model.predict(X + 0.1), Y, 1e-9)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (EMLMRegressor(21), r"n_references=21.*from 1 to 20"),
        (MLMRegressor(1.5), r"n_references=1.5.*\(0, 1\]"),
        (MLMRegressor(True), "n_references=True"),
        (SingleTarget(EMLMRegressor(0)), "n_references=0"),
        (EMLMRegressor(alpha=-1), "alpha=-1.*at least 0"),
        (MLMRegressor(alpha=np.nan), "alpha=nan"),
        (EMLMRegressor(selection="kmeans"), "'kmeans'.*'maximin' or 'random'"),
        (MLMRegressor(output_references="some"), "'some'.*'all' or 'paired'"),
        (SparseMLMRegressor(2.5), "p=2.5.*from 0 to 2"),
        (SparseMLMRegressor(max_iter=0), "max_iter=0.*at least 1"),
        (StackedSingleTarget(EMLMRegressor(), cv=25), "25 folds.*at most 20"),
        (StackedSingleTarget(EMLMRegressor(), cv=1), "cv=1.*at least 2"),
        (EnsembleOfChains(EMLMRegressor(), n_chains=0), "n_chains=0"),
        *[
            (EnsembleOfChains(EMLMRegressor(), orders=orders), "orders=.*from 0 to 2")
            for orders in ([(0, 1)], [(0, 1, 3)], [0, 1, 2], [], "random", [(0.0, 1, 2)])
        ],
    ],
)
def test_bad_arguments(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*problem(20)[:2])


@pytest.mark.parametrize("model", [MLMRegressor(), *WRAPPED[3:6]], ids=repr)
def test_no_fitted_model_keeps_a_square_matrix(model):
    X, Y, _ = problem(2100, targets=1 if isinstance(model, MLMRegressor) else 2)
    assert len(pickle.dumps(clone(model).fit(X, Y))) < 8 * len(X) ** 2 / 5


@pytest.mark.parametrize("model", MODELS + WRAPPED[:3], ids=repr)
def test_a_progress_bar_only_on_request(model, capsys):
    X, Y, _ = problem(20)
    clone(model).fit(X, Y)
    assert capsys.readouterr().err == ""
    clone(model).set_params(verbose=True).fit(X, Y)
    assert "%|" in capsys.readouterr().err
