"""scikit-learn's logistic regression, as every part of the package fits it."""

import warnings
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits


def fit_logistic(x: np.ndarray, y: np.ndarray, weights: Any = None, **settings: Any) -> Any:
    """A fitted ``LogisticRegression``. Its ``n_iter_`` shows whether it reached ``max_iter``."""
    from sklearn.exceptions import ConvergenceWarning  # slow to load
    from sklearn.linear_model import LogisticRegression

    # On problems this small, the threads of NumPy and SciPy only get in each other's way.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        return LogisticRegression(**settings).fit(x, y, weights)
