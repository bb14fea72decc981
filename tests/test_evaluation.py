import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from mlm_mtr import DOBSCV, arrmse, relative_improvement, rrmse


def test_vectors_and_columns_never_broadcast():
    true, predicted = np.array([0.0, 4]), np.array([1.0, 3])
    for a, b in [(true, predicted[:, None]), (true[:, None], predicted)]:
        assert rrmse(a, b, true).tolist() == [0.5]
    with pytest.raises(ValueError, match="shapes"):
        relative_improvement(true, predicted[:, None])


def test_gaps_are_masked_per_target_but_never_in_predictions():
    true, train = [[0, 0], [4, np.nan], [np.nan, 4]], [[0, np.nan], [4, 0], [np.nan, 4]]
    assert rrmse(true, [[1, 0], [3, 99], [99, 4]], train).tolist() == [0.5, 0]
    np.testing.assert_equal(rrmse(true, [[1, 0], [3, np.nan], [99, 4]], train), [0.5, np.nan])
    assert np.isnan(arrmse(true, [[np.nan, 0], [3, 0], [0, 4]], train))


def test_a_target_at_its_mean_has_no_rrmse():
    true = pd.DataFrame({"flow": [0, 4, 2], "level": [0.1] * 3})
    with pytest.warns(RuntimeWarning, match="'level'"):
        np.testing.assert_allclose(rrmse(true, true + 1, true), [np.sqrt(3 / 8), np.nan])


def test_frames_are_matched_by_name():
    true = pd.DataFrame({"a": [0, 4], "b": [10, 30]})
    assert arrmse(true, true[["b", "a"]], true) == 0


def folds(X):
    return [test.tolist() for _, test in DOBSCV(4, random_state=0).split(X)]


def test_dobscv_measures_on_scaled_numeric_columns():
    X = np.random.default_rng(0).normal(size=(41, 2))
    X[3, 0] = np.delete(X[:, 0], 3).mean()
    frame = pd.DataFrame({"a": X[:, 0] * 1e6, "text": "x", "b": X[:, 1] + 500, "flat": 1})
    frame.loc[3, "a"] = np.nan
    assert folds(frame) == folds(X) == folds(frame.to_numpy()) == folds(sparse.csr_array(X))
    assert sorted(map(len, folds(frame[["text"]]))) == [10, 10, 10, 11]


def test_dobscv_balances_a_large_table():
    x = np.random.default_rng(0).lognormal(size=(25_003, 1))
    found = folds(x)
    assert sorted(np.concatenate(found)) == list(range(len(x))) and np.ptp(list(map(len, found))) == 1
    assert np.ptp([(x[fold] > 1).sum() for fold in found]) < 20  # random folds differ by about 80
