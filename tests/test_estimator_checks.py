from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

from mlm_mtr import (
    AdaptiveEMLMRegressor,
    EMLMRegressor,
    EnsembleOfChains,
    MLMRegressor,
    SingleTarget,
    SparseMLMRegressor,
    StackedSingleTarget,
)

WRAPPERS = [SingleTarget, StackedSingleTarget, EnsembleOfChains]


@parametrize_with_checks(
    [
        AdaptiveEMLMRegressor(cv=2),
        EMLMRegressor(),
        EMLMRegressor(0.5, selection="random"),
        MLMRegressor(),
        MLMRegressor(0.5, output_references="paired"),
        SparseMLMRegressor(),
        *[wrapper(base) for wrapper in WRAPPERS for base in (EMLMRegressor(), MLMRegressor(), Ridge())],
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
