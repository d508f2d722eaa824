"""Restricted isometry constants: exact by enumeration, or from below by search."""

from dataclasses import dataclass
from itertools import combinations, islice
from math import comb

import numpy as np
from numpy.typing import ArrayLike

from esnlib.numerics import checks
from esnlib.numerics.checks import Array, Seed

_MAX_ENUMERATED_ENTRIES = 10**8
_BATCH_ENTRIES = 2**20
_MAX_PASSES = 20


@dataclass(frozen=True, eq=False)
class Distortion:
    r"""The least and greatest gain :math:`\|Aa\|_2^2` found on sparse unit vectors.

    Attributes
    ----------
    lower, upper : float
        The least and the greatest gain.
    weakest, strongest : ndarray, shape (columns,)
        Sparse unit vectors that attain them.
    exact : bool
        Whether every support was tried. If not, `delta` and `scaled_delta` are lower
        bounds on the true constants.

    Examples
    --------
    >>> import esnlib as esn
    >>> found = esn.sparse.rip_exact([[1, 0], [0, 2]], 1)
    >>> found.lower, found.upper, found.delta, found.scaled_delta
    (1.0, 4.0, 3.0, 0.6)
    """

    lower: float
    upper: float
    weakest: Array
    strongest: Array
    exact: bool

    @property
    def delta(self) -> float:
        r"""The least :math:`\delta` with both gains in :math:`1 \pm \delta`."""
        return max(1 - self.lower, self.upper - 1)

    @property
    def scaled_delta(self) -> float:
        r"""The same for :math:`C (1 \pm \delta)`, with the best scale :math:`C`."""
        total = self.upper + self.lower
        return (self.upper - self.lower) / total if total else 1.0


def rip_exact(matrix: ArrayLike, sparsity: int) -> Distortion:
    r"""Return a restricted isometry constant, as a `Distortion`, from every support.

    .. math::

        \delta_K = \max_{|S| = K} \| A_S^\top A_S - I \|_2

    Parameters
    ----------
    matrix : array_like, shape (rows, columns)
        The matrix :math:`A`; for a basis :math:`\Psi`, pass :math:`A \Psi`.
    sparsity : int
        The size :math:`K` of the supports. Recovering K-sparse inputs asks for the
        constant at twice their sparsity. The number of supports times :math:`K^2` may
        be at most 100 million.

    Examples
    --------
    For pairs of unit columns the constant is their largest inner product.

    >>> import esnlib as esn
    >>> round(esn.sparse.rip_exact([[1, 0, 0.6], [0, 1, 0.8]], 2).delta, 6)
    0.8
    """
    array, sparsity = _checked(matrix, sparsity)
    columns = array.shape[1]
    if comb(columns, sparsity) * sparsity**2 > _MAX_ENUMERATED_ENTRIES:
        raise ValueError(
            f"sparsity {sparsity} among {columns:,} columns gives too many supports "
            "to try them all; rip_search gives a lower bound instead"
        )
    gram = array.T @ array
    remaining = combinations(range(columns), sparsity)
    candidates = []
    while batch := list(islice(remaining, max(1, _BATCH_ENTRIES // sparsity**2))):
        supports = np.array(batch)
        gains = np.linalg.eigvalsh(_submatrices(gram, supports))
        candidates += [batch[gains[:, 0].argmin()], batch[gains[:, -1].argmax()]]
    return _extremes(gram, np.array(candidates), exact=True)


def rip_search(
    matrix: ArrayLike, sparsity: int, *, restarts: int = 16, seed: Seed = None
) -> Distortion:
    r"""Return a lower bound on a RIP constant, as a `Distortion`, by local search.

    Each restart grows a support greedily from one column, and then exchanges columns
    while that makes an extreme eigenvalue of :math:`A_S^\top A_S` more extreme. A large
    result disproves the RIP. A small result proves nothing.

    Parameters
    ----------
    matrix, sparsity
        As in `rip_exact`.
    restarts : int
        How many first columns to try, for each of the two extremes.
    seed : int or numpy.random.Generator, optional
        Chooses the first columns.

    Examples
    --------
    The search finds a repeated column, and with it a sparse null vector.

    >>> import numpy as np
    >>> import esnlib as esn
    >>> matrix = np.eye(5)[:, [0, 1, 2, 3, 4, 1]]
    >>> found = esn.sparse.rip_search(matrix, 2, seed=0)
    >>> round(found.delta, 6), np.flatnonzero(found.weakest).tolist()
    (1.0, [1, 5])
    """
    array, sparsity = _checked(matrix, sparsity)
    columns = array.shape[1]
    restarts = min(checks.integer("restarts", restarts), columns)
    rng = checks.generator(seed)
    checks.fits_dense("the search", restarts * sparsity, columns, "use fewer restarts")
    gram = array.T @ array
    candidates = []
    for signed in (gram, -gram):
        # Half of the searches start at the columns of most extreme length.
        order = np.argsort(-signed.diagonal(), kind="stable")
        rng.shuffle(order[(restarts + 1) // 2 :])
        candidates.append(_local_search(signed, order[:restarts, None], sparsity))
    return _extremes(gram, np.concatenate(candidates), exact=False)


def _checked(matrix: ArrayLike, sparsity: int) -> tuple[Array, int]:
    array = checks.array("matrix", matrix, ("rows", "columns"))
    columns = array.shape[1]
    checks.fits_dense("the Gram matrix", columns, columns, "use fewer columns")
    return array, checks.integer("sparsity", sparsity, high=columns)


def _submatrices(gram: Array, supports: Array) -> Array:
    return gram[supports[:, :, None], supports[:, None, :]]


def _extremes(gram: Array, supports: Array, *, exact: bool) -> Distortion:
    gains, vectors = np.linalg.eigh(_submatrices(gram, supports))
    low, high = gains[:, 0].argmin(), gains[:, -1].argmax()
    weakest, strongest = np.zeros((2, len(gram)))
    weakest[supports[low]] = vectors[low, :, 0]
    strongest[supports[high]] = vectors[high, :, -1]
    lower = max(float(gains[low, 0]), 0.0)
    return Distortion(lower, float(gains[high, -1]), weakest, strongest, exact)


def _grow(gram: Array, supports: Array) -> Array:
    """Add to each support the column that raises its top eigenvalue most, roughly."""
    values, vectors = np.linalg.eigh(_submatrices(gram, supports))
    top, diagonal = values[:, -1:], gram.diagonal()
    coupling = (vectors[:, None, :, -1] @ gram[supports])[:, 0]
    # Twice the top eigenvalue on the span of the current eigenvector and a new column.
    score = top + diagonal + np.sqrt((top - diagonal) ** 2 + 4 * coupling**2)
    np.put_along_axis(score, supports, -np.inf, axis=1)
    return np.column_stack([supports, score.argmax(axis=1)])


def _local_search(gram: Array, supports: Array, sparsity: int) -> Array:
    """Grow the supports, then swap columns while the top eigenvalue rises."""
    if sparsity == 1:
        return supports
    for _ in range(sparsity - 1):
        supports = _grow(gram, supports)
    best = np.linalg.eigvalsh(_submatrices(gram, supports))[:, -1]
    for _ in range(_MAX_PASSES):
        before = best.copy()
        for _ in range(sparsity):
            trial = _grow(gram, supports[:, 1:])
            values = np.linalg.eigvalsh(_submatrices(gram, trial))[:, -1]
            better = values > best + 1e-12 * abs(best)
            supports = np.where(better[:, None], trial, np.roll(supports, -1, axis=1))
            best = np.where(better, values, best)
        if np.array_equal(best, before):
            break
    return supports
