"""Linear algebra for information matrices and correlated predictors."""

import numpy as np

from adaptrace.array_types import Floats


def invert_information(information: Floats) -> Floats:
    """The inverse, with a huge variance along any direction that the data leave flat."""
    scale = np.sqrt(np.maximum(np.abs(np.diag(information)), 1e-150))
    scales = np.outer(scale, scale)
    curvature, axes = np.linalg.eigh(information / scales)
    inverse: Floats = (axes / np.maximum(np.abs(curvature), 1e-14)) @ axes.T / scales
    return inverse


def nearest_covariance(matrix: Floats) -> Floats:
    """The symmetric matrix with its negative eigenvalues set to zero."""
    variances, axes = np.linalg.eigh(matrix)
    clipped: Floats = (axes * np.maximum(variances, 0.0)) @ axes.T
    return clipped


def effective_count(weights: Floats) -> Floats:
    """How many equal weights would be as concentrated as these (Kish), along the last axis."""
    shares = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-300)
    count: Floats = 1.0 / np.maximum((shares**2).sum(axis=-1), 1e-300)
    return count
