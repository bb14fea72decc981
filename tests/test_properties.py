"""Properties that must hold for any table. Small integers make ties and repeated rows common."""

import literal
import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist

from mlm_mtr import DOBSCV, EMLMRegressor, MLMRegressor, StackedSingleTarget
from mlm_mtr.theory.distances import distances
from mlm_mtr.theory.multilateration import JointDecoder


def tables(rows, columns):
    return arrays(float, (rows, columns), elements=st.integers(-3, 3), fill=st.nothing())


@given(tables(12, 3), st.floats(-1e9, 1e9), st.sampled_from([1e-9, 1.0, 1e9]))
def test_distances_are_exact_anywhere(X, shift, unit):
    X = (X + shift) * unit
    np.testing.assert_allclose(distances(X, X[:7]), cdist(X, X[:7]), rtol=1e-10)


@given(tables(14, 2), tables(14, 2))
def test_the_full_emlm_predicts_the_mean_of_each_point(X, Y):
    means = [Y[(x == X).all(axis=1)].mean(axis=0) for x in X]
    np.testing.assert_allclose(EMLMRegressor().fit(X, Y).predict(X), means, atol=1e-9)


@given(tables(12, 2), tables(12, 1), st.permutations(range(12)))
def test_the_order_of_the_rows_is_irrelevant(X, y, order):
    first, second = (MLMRegressor().fit(X[rows], y[rows]).predict(X) for rows in (slice(None), order))
    np.testing.assert_allclose(np.abs(first - y.mean()), np.abs(second - y.mean()), atol=1e-4)  # up to mirror ties


@given(tables(7, 2), tables(1, 7), tables(50, 2))
def test_no_point_beats_the_multilateration(T, delta, rivals):
    assume(np.linalg.matrix_rank(T - T[0]) == 2)
    y = JointDecoder(T, np.full(7, 1 / 7))(delta)
    stress = ((cdist(np.vstack([y, rivals, y + rivals / 100]), T) ** 2 - delta**2) ** 2).mean(axis=1)
    assert stress[0] <= stress.min() + 1e-9


@given(tables(15, 2), tables(15, 2))
def test_a_stack_equals_its_refits(X, Y):
    splits = list(DOBSCV(3, random_state=0).split(X))
    assume(all(np.ptp(X[train], axis=0).all() for train, _ in splits))
    theirs = literal.scaled(lambda X, Y, new: literal.stacked(literal.emlm, X, Y, new, splits), X, Y, X + 0.5)
    np.testing.assert_allclose(
        StackedSingleTarget(EMLMRegressor(), cv=splits).fit(X, Y).predict(X + 0.5), theirs, atol=1e-7
    )


@given(tables(23, 2), st.integers(2, 23))
def test_dobscv_deals_every_row_once_and_evenly(X, k):
    folds = [test for _, test in DOBSCV(k, random_state=0).split(X)]
    assert sorted(np.concatenate(folds)) == list(range(23)) and np.ptp([len(fold) for fold in folds]) <= 1
