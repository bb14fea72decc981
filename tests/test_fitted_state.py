"""What holds for every estimator: one schema, a state assigned whole, and scores that pass over gaps."""

import warnings

import numpy as np
import pandas as pd
import pytest
from problems import problem
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, cross_validate

from mlm_mtr import (
    AdaptiveEMLMRegressor,
    EMLMRegressor,
    EnsembleOfChains,
    MLMRegressor,
    SingleTarget,
    SparseMLMRegressor,
    StackedSingleTarget,
)

MODELS = [
    EMLMRegressor(),
    MLMRegressor(),
    SparseMLMRegressor(max_iter=10),
    SingleTarget(MLMRegressor()),
    SingleTarget(Ridge()),
    StackedSingleTarget(EMLMRegressor(), cv=3, random_state=0),
    EnsembleOfChains(EMLMRegressor(), n_chains=2, cv=3, random_state=0),
]
ADAPTIVE = AdaptiveEMLMRegressor(cv=2, random_state=0)
every_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def table(n=40):
    X, Y, _ = problem(n, targets=2)
    return pd.DataFrame(X, columns=list("abcd")), pd.DataFrame(Y, columns=["u", "v"])


def with_gaps(Y):
    return Y.mask(np.arange(Y.size).reshape(Y.shape) % 7 == 0)


@every_model
def test_the_schema_names_the_columns(model):
    with pytest.raises(NotFittedError):
        _ = model.schema_
    model = clone(model).fit(*table())
    assert model.schema_.input_names == list(model.feature_names_in_) == list("abcd")
    assert model.schema_.target_names == ["u", "v"]
    assert set(vars(model)) - set(model.get_params()) == {"_fitted"}
    model.fit(*problem(20, inputs=2)[:2])
    assert model.n_features_in_ == 2 and not hasattr(model, "feature_names_in_")


@every_model
def test_a_failed_fit_leaves_the_old_model(model):
    X, Y = table()
    model = clone(model).fit(X, Y)
    before = model.predict(X)
    other = X.iloc[:, :3].rename(columns=str.upper)
    for bad_X, bad_Y in [(other.assign(A=np.nan), 100 * Y), (other, 100 * Y.assign(v=np.inf)), (other, Y[:-1])]:
        with pytest.raises(ValueError):
            model.fit(bad_X, bad_Y)
        np.testing.assert_array_equal(model.predict(X), before)


@pytest.mark.parametrize("model", [*MODELS[-2:], ADAPTIVE, SingleTarget(ADAPTIVE)], ids=repr)
def test_folds_that_cannot_be_made_leave_the_old_model(model):
    X, Y = table()
    model = clone(model).fit(X, Y)
    before = model.predict(X)
    with pytest.raises(ValueError, match="group"):
        model.fit(X[["a"]], 100 * Y, groups=np.zeros(len(X)))
    np.testing.assert_array_equal(model.predict(X), before)


@pytest.mark.parametrize("model", [*MODELS, ADAPTIVE], ids=repr)
def test_the_score_passes_over_gaps(model):
    X, Y = table(80)
    model = clone(model).fit(X[:40], Y[:40])
    X, Y, weights = X[40:], with_gaps(Y[40:]), np.linspace(1, 3, 40)
    predicted = model.predict(X)
    each = [
        r2_score(y[y.notna()], predicted[y.notna(), j], sample_weight=weights[y.notna()])
        for j, (_, y) in enumerate(Y.items())
    ]
    assert model.score(X, Y, weights) == pytest.approx(np.mean(each))
    assert model.score(X, Y.astype("Float64").assign(v=np.nan), weights) == pytest.approx(each[0])


@every_model
@pytest.mark.filterwarnings("ignore:Input y contains NaN")
def test_cross_validation_and_searches_pass_over_gaps(model):
    X, Y = table(60)
    assert np.isfinite(cross_validate(model, X, with_gaps(Y), cv=2, error_score="raise")["test_score"]).all()
    alpha = "estimator__alpha" if hasattr(model, "estimator") else "alpha"
    search = GridSearchCV(model, {alpha: [1e6, 1e-3]}, cv=2, refit=False).fit(X, with_gaps(Y))
    assert search.best_index_ == 1


@pytest.mark.parametrize("model", [*MODELS[:3], MLMRegressor(9)], ids=repr)
def test_the_papers_models_leave_out_rows_with_gaps_and_say_so(model):
    X, Y = table()
    Y.loc[[3, 17], "v"] = np.nan
    X.loc[3, "a"] = 1e6
    with pytest.warns(UserWarning, match="NaN in column 'v', so 2 of 40 rows are left out.*SingleTarget") as told:
        gappy = clone(model).fit(X, Y)
    assert told[0].filename == __file__
    X, Y = X.drop([3, 17]), Y.drop([3, 17])
    complete = clone(model).fit(X, Y)
    np.testing.assert_allclose(gappy.predict(X * 0.99), complete.predict(X * 0.99))
    np.testing.assert_array_equal(gappy.reference_indices_, X.index[complete.reference_indices_])


@every_model
@pytest.mark.parametrize("names", [[400, 500, 600, 700], [0.5, 1.5, 2.5, 3.5], pd.date_range("2024", periods=4)])
def test_swapped_names_that_are_not_text_are_told(model, names):
    X, Y = table()
    X.columns = names
    model = clone(model).fit(X, Y)
    with warnings.catch_warnings(action="error"):
        model.predict(X)
        with pytest.raises((UserWarning, ValueError), match="same order"):
            model.predict(X.iloc[:, [1, 0, 2, 3]])


@pytest.mark.parametrize("model", [model for model in MODELS if "Ridge" not in repr(model)], ids=repr)
def test_doubtful_numbers_are_told(model):
    X, Y = table()
    model = clone(model).fit(X, Y)
    with pytest.warns(UserWarning, match="'b'") as told:
        model.predict(X.assign(b=1e3))
    assert len(told) == 1
    with pytest.raises(ValueError, match="'c'"):
        model.predict(X.assign(c=1e300))
    for column in ("clay", pd.Timestamp("2024-01-01"), pd.Timedelta("1h")):
        with pytest.raises(ValueError, match="'d' of X is not numeric"):
            clone(model).fit(X.assign(d=column), Y)


@pytest.mark.parametrize("model", [EMLMRegressor(), SingleTarget(EMLMRegressor())], ids=repr)
def test_dates_among_numbers_and_dates_alone(model):
    y = np.arange(9.0)
    for cell, message in [
        (np.datetime64("NaT"), "NaN in column"),
        (np.datetime64("2024-01-01"), "'2024-01-01' in row 8"),
    ]:
        cells = np.array([*y[:8], cell], object)[:, None]
        for X in (cells, pd.DataFrame(cells, columns=["a"], dtype=object)):
            with pytest.raises(ValueError, match=message):
                clone(model).fit(X, y)
    days = pd.DataFrame({"day": pd.date_range("2024", periods=9)})
    with pytest.warns(UserWarning, match="counts of that unit"):
        np.testing.assert_allclose(clone(model).fit(days[::2], y[::2]).predict(days), y, atol=1e-9)
