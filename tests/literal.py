"""The two papers as they are written: slow, and sharing no code with the package."""

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.distance import cdist


def min_max(A):
    span = np.ptp(A, axis=0)
    return A.min(axis=0), np.where(span > 0, span, 1)


def coefficients(D, Z, alpha):
    if alpha:
        return np.linalg.solve(D.T @ D + alpha * np.eye(D.shape[1]), D.T @ Z)
    return np.linalg.pinv(D, rcond=1e-10) @ Z


def emlm(X, Y, references=slice(None), alpha=0.0):
    B = coefficients(cdist(X, X[references]), Y, alpha)
    return lambda new: cdist(new, X[references]) @ B


def multilaterate(T, delta):
    """Eq. 4 of Dias et al.: by the roots of the cubic for one target, and by several searches for more."""

    def residuals(y):
        return ((y - T) ** 2).sum(axis=1) - delta**2

    if T.shape[1] == 1:
        t = T[:, 0]
        cubic = [len(t), -3 * t.sum(), (3 * t**2 - delta**2).sum(), (delta**2 * t - t**3).sum()]
        candidates = np.roots(cubic).real[:, None]
    else:
        starts = [T[delta.argmin()], *T[:: max(1, len(T) // 4)]]
        candidates = [least_squares(residuals, start, xtol=1e-14, ftol=1e-14, gtol=1e-14).x for start in starts]
    return min(candidates, key=lambda y: (residuals(y) ** 2).sum())


def mlm(X, Y, references=slice(None), alpha=0.0, T=None):
    T = Y if T is None else T
    deltas = emlm(X, cdist(Y, T), references, alpha)
    return lambda new: np.array([multilaterate(T, delta) for delta in deltas(new)])


def maximin(X, count):
    chosen = [np.linalg.norm(X - X.mean(axis=0), axis=1).argmin()]
    while len(chosen) < count:
        chosen.append(cdist(X, X[chosen]).min(axis=1).argmax())
    return chosen


def focuss_step(D, Delta, w, alpha):
    """Eq. 6 of Dias et al."""
    DW = D * w
    return w[:, None] * (DW.T @ np.linalg.solve(DW @ DW.T + alpha * np.eye(len(D)), Delta))


def sparse_mlm(X, Y, p, alpha, tol=1e-6, max_iter=800, prune_tol=1e-4):
    D, Delta = cdist(X, X), cdist(Y, Y)
    w, B = np.ones(len(X)), np.zeros((len(X), len(X)))
    for _ in range(max_iter):
        alive = w**2 >= prune_tol
        previous, B = B, focuss_step(D, Delta, w * alive, alpha)
        w = np.sqrt((B**2).mean(axis=1)) ** (1 - p / 2)
        if np.linalg.norm(B - previous) < tol * np.linalg.norm(previous):
            break
    return np.flatnonzero(alive), lambda new: np.array([multilaterate(Y, delta) for delta in cdist(new, X) @ B])


def out_of_fold(base, X, y, splits):
    predicted = np.empty_like(y)
    for train, test in splits:
        predicted[test] = base(X[train], y[train])(X[test])
    return predicted


def single_target(base, X, Y, new, splits=None):
    return np.hstack([base(X, y[:, None])(new) for y in Y.T])


def stacked(base, X, Y, new, splits):
    meta = np.hstack([X, *(out_of_fold(base, X, y[:, None], splits) for y in Y.T)])
    return single_target(base, meta, Y, np.hstack([new, single_target(base, X, Y, new)]))


def chains(base, X, Y, new, splits, orders):
    total = np.zeros((len(new), Y.shape[1]))
    for order in orders:
        meta, new_meta = X, new
        for j in order:
            predicted = base(meta, Y[:, [j]])(new_meta)
            total[:, [j]] += predicted
            meta = np.hstack([meta, out_of_fold(base, meta, Y[:, [j]], splits)])
            new_meta = np.hstack([new_meta, predicted])
    return total / len(orders)


def scaled(method, X, Y, new):
    """Run `method(X, Y, new)` on min-max scaled data, and answer in the original units."""
    (x_low, x_span), (y_low, y_span) = min_max(X), min_max(Y)
    return y_low + y_span * method((X - x_low) / x_span, (Y - y_low) / y_span, (new - x_low) / x_span)
