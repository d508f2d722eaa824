r"""Ridge regression on one operator, many times over, with a changing penalty.

Each form gives :math:`A^\top (A A^\top + \lambda I)^{-1} r` and the leverages, the
diagonal of :math:`A^\top (A A^\top + \lambda I)^{-1} A`. The penalty
:math:`\lambda` is one number, except in `RowWise`.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from esnlib.numerics.checks import Array
from esnlib.numerics.operators import Operator, SinglePrecision, column_norms

MAX_DIRECT_NODES, MAX_DIRECT_UNKNOWNS = 2500, 2**20
_CG_STEPS = 100
_WELL_CONDITIONED = 200
# The estimated lengths of equal columns scatter by an eighth.
_EVEN = 0.17

Penalty: TypeAlias = float | Array


class Direct:
    """From the eigenvectors of the Gram matrix, for any spectrum and any columns."""

    def __init__(self, operator: Operator, gram: Array) -> None:
        values, vectors = linalg.eigh(gram, driver="evd")
        kept = values > 1e-13 * values[-1]
        self._operator = operator
        self._values, self._vectors = values[kept], vectors[:, kept]
        # The leverages are kept for each decade of eigenvalues, so that they can
        # follow the penalty without a table as large as A.
        decades = np.log10(values[-1] / self._values).astype(int)
        _, self._bands, counts = np.unique_all(decades)[1:]
        self._leverages = np.zeros((len(counts), *operator.shape))
        scaled = self._vectors / np.sqrt(self._values * counts[self._bands])
        for band, vector in zip(self._bands, scaled.T.copy(), strict=True):
            self._leverages[band] += operator.adjoint(vector) ** 2

    def leverages(self, penalty: Penalty) -> Array:
        shares = np.bincount(self._bands, self._values / (self._values + penalty))
        return np.tensordot(shares, self._leverages, 1)

    def solve(self, residual: Array, penalty: Penalty, tol: float) -> Array:
        weights = residual @ self._vectors / (self._values + penalty)
        return self._operator.adjoint(self._vectors @ weights)


class Iterative:
    """Conjugate gradients. The leverages are taken equal, by Lanczos quadrature."""

    def __init__(self, operator: Operator, nodes: int, steps: int = 20) -> None:
        self._operator, self._last = operator, np.zeros(nodes)
        self.single = SinglePrecision(operator, nodes)
        vector = np.random.default_rng(0).choice([-1, 1], nodes) / np.sqrt(nodes)
        before, diagonal, off_diagonal = vector, [], [0.0]
        for _ in range(steps):
            image = self._gram(vector) - off_diagonal[-1] * before
            diagonal.append(image @ vector)
            image -= diagonal[-1] * vector
            off_diagonal.append(linalg.norm(image))
            if off_diagonal[-1] <= 1e-5 * diagonal[0]:
                break
            before, vector = vector, image / off_diagonal[-1]
        values, vectors = linalg.eigh_tridiagonal(diagonal, off_diagonal[1:-1])
        self.values = np.maximum(values, 1e-13 * values[-1])
        self.well_conditioned = self.values[-1] < _WELL_CONDITIONED * self.values[0]
        self._weights = vectors[0] ** 2 * nodes / math.prod(operator.shape)

    def _gram(self, y: Array) -> Array:
        return self.single.forward(self.single.adjoint(y))

    def leverages(self, penalty: Penalty) -> Array:
        mean = self._weights @ (self.values / (self.values + penalty))
        return np.full(self._operator.shape, min(mean, 1.0))

    def solve(self, residual: Array, penalty: Penalty, tol: float) -> Array:
        system = LinearOperator(
            2 * residual.shape, lambda y: self._gram(y) + penalty * y, dtype=float
        )
        # Start from the best multiple of the last answer, and leave ``tol`` of its
        # residual. So even inexact calls solve a problem that has stopped changing.
        image = system @ self._last
        scale = (self._last @ residual) / (self._last @ image or 1.0)
        correction, _ = cg(
            system, residual - scale * image, rtol=tol, maxiter=_CG_STEPS
        )
        self._last = scale * self._last + correction
        return self._operator.adjoint(self._last)


class RowWise:
    """The operator ``X -> left.T @ X`` and its regression, with a penalty for each row.

    All the columns of ``X`` share one small factorisation.
    """

    def __init__(self, left: Array, columns: int) -> None:
        self._left, self.shape = left, (len(left), columns)

    def forward(self, x: Array) -> Array:
        return (self._left.T @ x).ravel()

    def adjoint(self, y: Array) -> Array:
        return self._left @ y.reshape(-1, self.shape[1])

    def _whitened(self, penalty: Penalty) -> tuple[Array, Array]:
        """Return the scaled rows after whitening, and the matrix that whitens."""
        # An SVD, since the Gram matrix would square the range of the penalties.
        scaled = self._left * penalty**-0.5
        _, sizes, vt = np.linalg.svd(scaled, full_matrices=False)
        whitener = vt / np.hypot(1, sizes)[:, None]
        return scaled @ whitener.T, whitener

    def leverages(self, penalty: Penalty) -> Array:
        rows = np.sum(self._whitened(penalty)[0] ** 2, axis=1, keepdims=True)
        return np.broadcast_to(rows, self.shape)

    def solve(self, residual: Array, penalty: Penalty, tol: float) -> Array:
        rows, whitener = self._whitened(penalty)
        return penalty**-0.5 * rows @ (whitener @ residual.reshape(-1, self.shape[1]))


Ridge: TypeAlias = Direct | Iterative | RowWise


def prepare(operator: Operator, nodes: int, gram: Callable[[], Array]) -> Ridge:
    """Return the iterative form where it is good enough, or the only one that fits."""
    iterative, unknowns = Iterative(operator, nodes), math.prod(operator.shape)
    if nodes > MAX_DIRECT_NODES or unknowns > MAX_DIRECT_UNKNOWNS:
        return iterative
    lengths = column_norms(SinglePrecision(operator, nodes), nodes)
    easy = nodes < unknowns and iterative.well_conditioned
    if easy and lengths.std() < _EVEN * lengths.mean():
        return iterative
    return Direct(operator, gram())
