"""Least squares with a fading memory, for kernels. A row holds the regressors, and then what they should predict."""

import numpy as np

from phasetrack.arrays import Floats
from phasetrack.compiled import helper


@helper
def inner(first: Floats, second: Floats, count: int) -> float:
    total = 0.0
    for index in range(count):
        total += first[index] * second[index]
    return total


@helper
def accumulate(products: Floats, row: Floats, keep: float, weight: float) -> None:
    """Fade the lower triangle of `products`, and add the row's own."""
    for index in range(len(products)):
        line, factor = products[index], weight * row[index]
        for column in range(index + 1):
            line[column] = keep * line[column] + factor * row[column]


@helper
def solve(products: Floats, weights: Floats) -> None:
    """Overwrite `products` with its Cholesky factor, and `weights` with the solution. A redundant regressor gets 0."""
    size = len(weights)
    for index in range(size + 1):
        line = products[index]
        for column in range(index):
            line[column] = (line[column] - inner(line, products[column], column)) * products[column, column]
        left = line[index] - inner(line, line, index)
        line[index] = 1 / np.sqrt(left) if left > 1e-14 * line[index] + 1e-290 else 0.0  # the diagonal is kept inverted
    target = products[size]
    for index in range(size - 1, -1, -1):
        line = products[index]
        weights[index] = weight = target[index] * line[index]
        for column in range(index):
            target[column] -= weight * line[column]
