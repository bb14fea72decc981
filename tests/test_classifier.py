import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from mlm_mtr import MLMClassifier

DAYS = pd.date_range("2024-01-01", periods=3)
LABELS = {
    "text": np.array(["b", "ä", "=1"]),
    "list": ["b", "a", "10"],
    "strings": pd.Series(["b", "a", "c"], dtype="string"),
    "categories": pd.Series(pd.Categorical(["low", "high", "mid"], ["low", "mid", "high", "unused"])),
    "integers": np.array([7, -1, 2**60]),
    "nullable": pd.Series([7, -1, 3], dtype="Int64"),
    "objects": np.array([7, -1, 3], object),
    "whole floats": np.array([2.0, 0.0, 5.0]),
    "booleans": np.array([True, False, True]),
    "dates": pd.Series(DAYS),
    "zoned dates": pd.Series(DAYS.tz_localize("Europe/Oslo")),
    "python dates": [datetime.date(2024, 1, day) for day in (3, 1, 2)],
    "mixed": [1, "other", 2],
}


def blobs(n=45, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    kind = np.arange(n) % classes
    return rng.normal(size=(n, 3)) + kind[:, None], kind, rng.normal(size=(30, 3)) + 1


@given(st.integers(2, 6), st.sampled_from([None, 12]), st.sampled_from([0.0, 0.5]), st.integers(0, 99))
def test_the_choice_is_the_corner_of_least_stress(classes, n_references, alpha, seed):
    X, kind, new = blobs(classes=classes, seed=seed)
    model = MLMClassifier(n_references, alpha=alpha, scale=False).fit(X, kind)
    corners = np.eye(classes) / np.sqrt(2)
    R = X[model.reference_indices_]
    D = cdist(X, R)
    delta = cdist(new, R) @ np.linalg.solve(D.T @ D + alpha * np.eye(len(R)), D.T @ cdist(corners[kind], corners))
    clear = (delta < 0).sum(axis=1) < 2  # the squares can't rank two negative distances
    stress = ((cdist(corners, corners) ** 2 - delta[:, None].clip(0) ** 2) ** 2).sum(axis=2)
    np.testing.assert_array_equal(model.predict(new)[clear], stress.argmin(axis=1)[clear])
    nearness = delta[:, 0] - delta[:, 1] if classes == 2 else 1 - delta
    np.testing.assert_allclose(model.decision_function(new), nearness, atol=1e-6)


def labels_of(name, kind):
    labels = LABELS[name]
    return [labels[k] for k in kind] if isinstance(labels, list) else labels[kind]


@pytest.mark.parametrize("name", LABELS)
def test_labels_come_back_as_they_were_given(name):
    X, kind, _ = blobs()
    y = labels_of(name, kind)
    model = MLMClassifier().fit(X, y)
    assert list(model.predict(X)) == list(y)
    assert model.score(X, y) == 1


def test_rows_without_a_label_are_passed_over():
    X, kind, new = blobs()
    y = [None, np.nan, *np.array(list("abc"))[kind[2:]].tolist()]
    with pytest.warns(UserWarning, match="no label in 2 of 45 rows"):
        model = MLMClassifier(10).fit(X, y)
    complete = MLMClassifier(10).fit(X[2:], y[2:])
    np.testing.assert_allclose(model.decision_function(new), complete.decision_function(new))
    assert model.score(X, y) == complete.score(X[2:], y[2:])


def test_equal_rows_and_a_single_class():
    assert MLMClassifier().fit(np.ones((5, 2)), list("abbab")).predict([[1, 1]]) == ["b"]
    assert MLMClassifier().fit([[0], [0], [0], [1]], list("abba")).predict([[0], [1]]).tolist() == ["b", "a"]
    assert MLMClassifier().fit([[0], [1]], ["a", "a"]).predict([[0.5]]) == ["a"]


def test_a_failed_fit_leaves_the_old_model():
    X, kind, new = blobs()
    model = MLMClassifier().fit(X, pd.Series(kind, name="species"))
    before = model.predict(new)
    with pytest.raises(ValueError, match=r"continuous.*MLMRegressor"):
        model.fit(X[:, :2], X[:, 2])
    np.testing.assert_array_equal(model.predict(new), before)
    assert model.schema_.target_names == ["species"]
