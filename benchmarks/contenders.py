"""The regressors of the accuracy benchmark. MODELS maps a name to a function from the input frame to a model."""

from unittest import mock

import numpy as np
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, KFold, train_test_split
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBRegressor

from mlm_mtr import AdaptiveEMLMRegressor, EMLMRegressor, MLMRegressor, SingleTarget, StackedSingleTarget
from mlm_mtr.adaptive.intervals import multipliers


def prepared(model, X):
    """Give a model one-hot, mean-imputed, standardised inputs and standardised targets."""
    labels = list(X.select_dtypes("category"))
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encode = make_column_transformer((one_hot, labels), remainder=SimpleImputer(keep_empty_features=True))
    return make_pipeline(encode, StandardScaler(), TransformedTargetRegressor(model, transformer=StandardScaler()))


def kernel_ridge(X):
    grid = {"alpha": [1e-3, 1e-2, 1e-1, 1], "gamma": np.array([0.03, 0.1, 0.3, 1, 3]) / X.shape[1]}
    folds = KFold(3, shuffle=True, random_state=0)
    return prepared(GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=folds, scoring="neg_mean_squared_error"), X)


def catboost(X):
    options = {"thread_count": 1, "verbose": False, "allow_writing_files": False}
    return prepared(CatBoostRegressor(loss_function="MultiRMSE", **options), X)


class ConformalTrees:
    """Extra trees on three quarters of the rows, with split-conformal intervals from the other quarter."""

    def __init__(self, X):
        self.trees = prepared(ExtraTreesRegressor(random_state=0), X)

    def fit(self, X, Y):
        X, X_held, Y, Y_held = train_test_split(X, Y, test_size=0.25, random_state=0)
        self.unit = np.where(Y.std(axis=0) > 0, Y.std(axis=0), 1)
        self.scores = np.abs(self.trees.fit(X, Y).predict(X_held) - Y_held) / self.unit
        return self

    def predict(self, X):
        return self.trees.predict(X)

    def predict_interval(self, X, coverage, joint=False):
        half = multipliers(self.scores, coverage, joint) * self.unit
        return self.predict(X) - half, self.predict(X) + half


def adaptive(n_members=None):
    """The adaptive model, or the same with only the first members of its recipe."""
    model = AdaptiveEMLMRegressor(random_state=0)
    model._recipe = model._recipe[:n_members]
    return model


class KeepingStrays(AdaptiveEMLMRegressor):
    """The adaptive model without its rule for a lone, far-off target value."""

    def fit(self, X, Y):
        with mock.patch("mlm_mtr.adaptive.model.pull_in_strays", lambda Y, names: Y):
            return super().fit(X, Y)


MODELS = {
    "adaptive": lambda X: adaptive(),
    "keeping_strays": lambda X: KeepingStrays(random_state=0),
    "catboost": catboost,
    "extra_trees": lambda X: prepared(ExtraTreesRegressor(random_state=0), X),
    "lightgbm": lambda X: prepared(MultiOutputRegressor(LGBMRegressor(n_jobs=1, verbose=-1)), X),
    "xgboost": lambda X: prepared(XGBRegressor(n_jobs=1), X),
    "kernel_ridge": kernel_ridge,
    "conformal_trees": ConformalTrees,
    "st_emlm": lambda X: prepared(EMLMRegressor(), X),
    "st_mlm": lambda X: prepared(SingleTarget(MLMRegressor()), X),
    "sst_emlm": lambda X: prepared(StackedSingleTarget(EMLMRegressor(), random_state=0), X),
}
# Run on the sets of fewer than 5,000 rows.
SMALL_SETS_ONLY = {f"first_{n}_members": lambda X, n=n: adaptive(n) for n in (1, 3, 5, 7)}
MODELS |= SMALL_SETS_ONLY
