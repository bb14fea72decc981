"""The regressors of the accuracy benchmark. MODELS maps a name to a function from the input frame to a model."""

import numpy as np
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBRegressor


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


MODELS = {
    "catboost": catboost,
    "extra_trees": lambda X: prepared(ExtraTreesRegressor(random_state=0), X),
    "lightgbm": lambda X: prepared(MultiOutputRegressor(LGBMRegressor(n_jobs=1, verbose=-1)), X),
    "xgboost": lambda X: prepared(XGBRegressor(n_jobs=1), X),
    "kernel_ridge": kernel_ridge,
}
