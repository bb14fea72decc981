"""The literal methods of the opening pages, in the form in which tests compare estimators with them."""

import numpy as np
from scipy.spatial.distance import cdist

from mlm_mtr.theory import cubic_mlm, focuss, stacking
from mlm_mtr.theory import mlm as joint_mlm
from mlm_mtr.theory.emlm import fit_emlm, ridge

coefficients = ridge
sparse_mlm = focuss.fit_sparse_mlm


def emlm(X, Y, references=slice(None), alpha=0.0):
    return fit_emlm(X, Y, X[references], alpha)


def multilaterate(T, delta):
    locate = cubic_mlm.locate_by_cubic if T.shape[1] == 1 else joint_mlm.multilaterate
    return locate(T, delta)


def mlm(X, Y, references=slice(None), alpha=0.0, T=None):
    """The MLM with a ridge: an extreme MLM of the output distances, and then multilateration."""
    T = Y if T is None else T
    deltas = emlm(X, cdist(Y, T), references, alpha)
    return lambda new: np.array([multilaterate(T, delta) for delta in deltas(new)])


def maximin(X, count):
    chosen = [np.linalg.norm(X - X.mean(axis=0), axis=1).argmin()]
    while len(chosen) < count:
        chosen.append(cdist(X, X[chosen]).min(axis=1).argmax())
    return chosen


def single_target(base, X, Y, new, splits=None):
    return stacking.fit_single_target(base, X, Y)(new)


def stacked(base, X, Y, new, splits):
    return stacking.fit_stack(base, X, Y, splits)(new)


def chains(base, X, Y, new, splits, orders):
    return stacking.fit_chains(base, X, Y, splits, orders)(new)


def min_max(A):
    span = np.ptp(A, axis=0)
    return A.min(axis=0), np.where(span > 0, span, 1)


def scaled(method, X, Y, new):
    """Run `method(X, Y, new)` on min-max scaled data, and answer in the original units."""
    x_low, x_span = min_max(X)
    y_low, y_span = min_max(Y)
    return y_low + y_span * method((X - x_low) / x_span, (Y - y_low) / y_span, (new - x_low) / x_span)
