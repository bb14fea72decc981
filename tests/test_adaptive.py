import numpy as np
import pandas as pd
import pytest
from problems import assert_close, problem
from sklearn.model_selection import TimeSeriesSplit

from mlm_mtr import AdaptiveEMLMRegressor
from mlm_mtr.adaptive.members import RECIPE
from mlm_mtr.adaptive.model import plan_references
from mlm_mtr.runtime import memory


def fit(X, y, groups=None, **settings):
    return AdaptiveEMLMRegressor(random_state=0, **settings).fit(X, y, groups=groups)


def mixed_table(n, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "depth": np.where(rng.random(n) < 0.1, np.nan, rng.uniform(0, 3, n)),
            "wet": pd.array(rng.choice([True, False, None], n), "boolean"),
            "soil": pd.Categorical(rng.choice(["clay", "sand", "loam"], n)),
            "crew": rng.choice(["north", "south"], n),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1200, size=n), unit="D"),
            "noise": rng.normal(size=n),
            "flat": 1,
        }
    )
    season = np.sin(2 * np.pi * X.day.dt.day_of_year / 365)
    Y = pd.DataFrame(
        {"zinc": X.depth.fillna(1) + 2 * (X.soil == "clay"), "growth": season + X.wet.fillna(False).astype(float)}
    )
    return X, Y + 0.1 * rng.normal(size=Y.shape)


@pytest.fixture(scope="module")
def model():
    return fit(*mixed_table(300))


def inside(model, X, Y, **settings):
    lower, upper = model.predict_interval(X, **settings)
    return (lower <= np.asarray(Y)) & (np.asarray(Y) <= upper)


def test_a_frame_as_it_comes(model):
    X, Y = mixed_table(500, seed=1)
    assert model.score(X, Y) > 0.95
    unseen = [model.predict(X.assign(soil=label)) for label in ("peat", "chalk", None)]
    assert np.isfinite(unseen).all() and np.ptp(unseen, axis=0).max() == 0


def test_irrelevant_inputs_rank_last(model):
    shares = pd.Series(model.feature_importances_, model.feature_names_in_)
    assert set(shares.nsmallest(3).index) == {"crew", "noise", "flat"} and shares.sum() == pytest.approx(1)


def test_intervals_cover_each_target_and_whole_rows(model):
    X, Y = mixed_table(3000, seed=2)
    assert 0.86 < inside(model, X, Y).mean() < 0.96
    assert 0.86 < inside(model, X, Y, joint=True).all(axis=1).mean() < 0.96
    assert 0.45 < inside(model, X, Y, coverage=0.5).mean() < 0.62


def test_intervals_widen_away_from_the_training_rows(model):
    X, _ = mixed_table(50, seed=3)
    near, far = (np.ptp(model.predict_interval(rows), axis=0).mean() for rows in (X, X.assign(depth=30)))
    assert far > 2 * near


@pytest.mark.parametrize("n", [1, 2, 8])
def test_too_few_rows_give_infinite_bounds(n):
    X, Y, new = problem(n)
    small = fit(X, Y)
    assert np.isfinite(small.predict(new)).all() and np.isinf(small.predict_interval(new)).all()


@pytest.mark.parametrize("coverage", [0, 1.0, 90, np.nan, "0.9"])
def test_a_bad_coverage(model, coverage):
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.predict_interval(mixed_table(2)[0], coverage)


def test_an_id_column_is_left_out():
    X, Y = mixed_table(40)
    with pytest.warns(UserWarning, match="'sample' is left out"):
        with_id = fit(X.assign(sample=[f"S{i}" for i in range(40)]), Y)
    np.testing.assert_array_equal(with_id.predict(X.assign(sample="?")), fit(X, Y).predict(X))
    assert with_id.feature_importances_[-1] == 0


@pytest.mark.parametrize("n_references", ["auto", 60])
def test_units_and_column_order_are_irrelevant(n_references):
    X, Y, new = problem(120, inputs=5, repeats=10)
    factor, order = np.array([1e-9, -1.8, 1e7, 1, 3]), [3, 0, 4, 2, 1]
    first = fit(X, Y, n_references=n_references)
    second = fit(((X + 32) * factor)[:, order], Y * [1e6, 1, -1e-6] + [0, 500, 0], n_references=n_references)
    for ask in ("predict", "predict_interval"):
        answers = (np.array(getattr(second, ask)(((new + 32) * factor)[:, order])) - [0, 500, 0]) / [1e6, 1, -1e-6]
        answers = np.sort(answers, axis=0) if ask == "predict_interval" else answers
        assert_close(answers, np.array(getattr(first, ask)(new)), Y, 1e-6)


@pytest.mark.parametrize("n_references", ["auto", 80])
def test_partly_missing_and_constant_targets(n_references):
    (X, Y), (new, Y_new) = mixed_table(240), mixed_table(1000, seed=1)
    Y.iloc[:140, 0] = Y.iloc[200:, 1] = np.nan
    gappy = fit(X, Y.assign(flat=0.1), n_references=n_references)
    assert (np.std(gappy.predict(new)[:, :2] - Y_new, axis=0) < 0.4).all()
    np.testing.assert_array_equal(gappy.predict(new)[:, 2], 0.1)
    assert inside(gappy, new, Y_new.assign(flat=0.1), joint=True).all(axis=1).mean() > 0.86
    with pytest.raises(ValueError, match="'tin' of y has no values"):
        fit(X, Y.assign(tin=np.nan))


def test_a_noisy_target_beside_an_exact_one_is_not_interpolated():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(1100, 2))
    Y = np.column_stack([np.sin(6 * X[:, 0]), rng.normal(size=1100)])
    assert np.std(fit(X[:100], Y[:100]).predict(X[100:])[:, 1]) < 0.25


def test_groups_keep_the_intervals_honest_for_new_groups():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(800), 3)
    X = rng.normal(size=(800, 4))[groups] + 0.01 * rng.normal(size=(2400, 4))
    y = X[:, 0] + rng.normal(size=800)[groups] + 0.05 * rng.normal(size=2400)
    naive, grouped = fit(X[:600], y[:600]), fit(X[:600], y[:600], [f"subject {g}" for g in groups[:600]])
    assert inside(naive, X[600:], y[600:]).mean() < 0.75 and inside(grouped, X[600:], y[600:]).mean() > 0.85
    assert grouped.score(X[600:], y[600:]) > naive.score(X[600:], y[600:])


def test_folds_in_time_give_intervals_that_cover_more_of_the_future():
    t = np.arange(360.0)[:, None]
    Y = np.random.default_rng(0).normal(size=(360, 20)).cumsum(axis=0)  # twenty walks, as one says little
    naive, forward = (inside(fit(t[:300], Y[:300], cv=cv), t[300:], Y[300:]).mean() for cv in (None, TimeSeriesSplit()))
    assert forward > max(0.7, naive + 0.05)  # four stretches calibrate each walk, which can vouch for 80% at most


def test_nothing_to_learn_from():
    empty = fit(pd.DataFrame({"a": [1] * 12, "b": [None] * 12}), np.arange(12))
    assert empty.predict(pd.DataFrame({"a": [5], "b": ["x"]})) == pytest.approx(5.5)
    assert empty.feature_importances_.tolist() == [0.5, 0.5]


def test_the_switch_to_references_ignores_free_memory(monkeypatch):
    def plan(n_rows):
        return plan_references("auto", list(RECIPE), n_rows, 30, 3)

    assert plan(10_000) == 10_000 and 500 <= plan(200_000) < plan(10_001) <= 3000
    monkeypatch.setattr(memory, "container_limit", lambda: 1e9)
    with pytest.raises(MemoryError, match="n_references"):
        plan(10_000)


def test_a_progress_bar(capsys):
    fit(*problem(20)[:2], verbose=True)
    assert "folds" in capsys.readouterr().err
