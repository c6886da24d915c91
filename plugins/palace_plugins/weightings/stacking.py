"""How much each kernel counts: the mixture of their leave-one-out predictions with the least squared error."""

from collections.abc import Sequence

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.folds import one_of_each
from palace_core.linalg import cholesky, invert_lower

ROWS = 1200
PENALTY = 0.3
"""Of the ridge regressions, relative to each kernel's variance."""
PRIOR_ROWS = 8.0
"""The pull towards equal shares, as the squared error of so many rows. It decides only on little data."""


def stacked(grams: Sequence[Floats], labels: Ints, groups: Ints | None) -> Floats:
    """Weights under which the mixed kernel has a mean diagonal of 1."""
    from scipy.optimize import nnls

    # One row a group, or a kernel would be rewarded for recognising the groups.
    rows = np.sort(one_of_each(groups, len(labels), 0)[:ROWS])
    subs = [gram[rows].take(rows, axis=1) for gram in grams]
    diagonals = np.array([gram.diagonal().mean() for gram in grams])
    variances = np.array([sub.diagonal().mean() - sub.mean() for sub in subs])
    varying = np.flatnonzero(variances > 1e-9 * diagonals)
    weights = np.zeros(len(grams)) if len(varying) else np.ones(len(grams))
    if len(varying):
        targets = np.eye(labels.max() + 1)[labels[rows]]
        errors = np.column_stack([_residuals(subs[i] / variances[i], targets).ravel() for i in varying])
        products = errors.T @ errors
        products += (PRIOR_ROWS * np.trace(products) / (len(rows) * len(varying)) + 1e-12) * np.eye(
            len(varying)
        )
        # Minimising wᵀPw - 2 Σw over w ≥ 0 gives the best shares that add up to 1, up to a factor.
        factor = np.linalg.cholesky(products)
        shares = nnls(factor.T, np.linalg.solve(factor, np.ones(len(varying))))[0]
        weights[varying] = shares / variances[varying]
    return weights / (weights @ diagonals or 1.0)


def _residuals(gram: Floats, targets: Floats) -> Floats:
    """The leave-one-out residuals of kernel ridge regression with an intercept. It overwrites `gram`."""
    gram += 1
    gram[np.diag_indices(len(gram))] += PENALTY
    try:
        inverse = np.tril(invert_lower(cholesky(gram)))
    except np.linalg.LinAlgError:  # not a valid kernel, so it predicts nothing
        return targets
    return inverse.T @ (inverse @ targets) / np.einsum("ij,ij->j", inverse, inverse)[:, None]
