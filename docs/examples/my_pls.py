"""NIPALS as tutorials give it. It is right on most data, and `plsr-ref conform` shows where it is not."""

from typing import Any

import numpy as np


def fit(X: Any, Y: Any, n_components: int) -> dict[str, Any]:
    E = X - X.mean(axis=0)
    F = Y - Y.mean(axis=0)
    found = []
    for _ in range(n_components):
        w = np.linalg.svd(E.T @ F, full_matrices=False)[0][:, 0]
        t = E @ w
        p = E.T @ t / (t @ t)
        c = F.T @ t / (t @ t)
        E = E - np.outer(t, p)
        F = F - np.outer(t, c)
        found.append((w, p, c))
    W, P, C = map(np.column_stack, zip(*found))
    return {"coef": W @ np.linalg.solve(P.T @ W, C.T)}
