"""Made-up data for the tests of preprocessing, gaps and reports."""

import numpy as np


def spectra(n=40, p=30, seed=0):
    """Positive mixtures of four bands, with an offset and a gain for each row, and two of their shares."""
    generator = np.random.default_rng(seed)
    shares = generator.random((n, 4))
    bands = np.exp(-(((np.linspace(0, 1, p) - np.c_[[0.2, 0.45, 0.6, 0.8]]) / 0.12) ** 2))
    X = generator.uniform(0.9, 1.1, (n, 1)) * (1 + shares @ bands) + generator.random((n, 1))
    return X + 1e-3 * generator.normal(size=X.shape), 50 * shares[:, :2] + 0.1 * generator.normal(size=(n, 2))


def with_gaps(X, share=0.05, seed=0):
    return np.where(np.random.default_rng(seed).random(X.shape) < share, np.nan, X)
