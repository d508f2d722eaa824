"""The singular vectors of a low-rank signal, and its tangent space."""

import numpy as np
from numpy.typing import ArrayLike

from esnlib.inputs.low_rank import freedom
from esnlib.numerics import checks
from esnlib.numerics.checks import Array


class TangentSpace:
    r"""The tangent space, at a signal, to the matrices of its rank.

    With the signal's singular value decomposition :math:`V \Sigma Q^\top` (time runs
    down the rows), the space :math:`T` holds every matrix :math:`V B^\top + C Q^\top`,
    and the orthogonal projection onto it is

    .. math:: P_T(X) = V V^\top X + X Q Q^\top - V V^\top X Q Q^\top.

    Parameters
    ----------
    signal : array_like, shape (steps, channels)
        The signal. If its rank exceeds `rank`, the space is that of its best
        approximation of rank `rank`.
    rank : int
        The number :math:`R` of singular vectors kept, at most the signal's rank.

    Attributes
    ----------
    temporal, mixing : ndarray, shapes (steps, rank) and (channels, rank)
        The factors :math:`V` and :math:`Q`, with orthonormal columns.
    sign : ndarray, shape (steps, channels)
        :math:`V Q^\top`: the signal with its singular values set to one.
    dimension : int
        :math:`R (L + N - R)`, for :math:`L` channels and :math:`N` steps.

    Examples
    --------
    >>> import esnlib as esn
    >>> space = esn.lowrank.TangentSpace([[5, 0, 0], [0, 0, 0], [0, 0, 0]], rank=1)
    >>> space.dimension
    5
    >>> space.project([[1, 2, 3], [4, 5, 6], [7, 8, 9]])
    array([[1., 2., 3.],
           [4., 0., 0.],
           [7., 0., 0.]])
    """

    def __init__(self, signal: ArrayLike, rank: int) -> None:
        values = checks.signal("signal", signal)
        rank = checks.integer("rank", rank, 1, min(values.shape))
        left, singular, right = np.linalg.svd(values, full_matrices=False)
        floor = singular[0] * (max(values.shape) * np.finfo(float).eps)
        found = int(np.sum(singular > floor))
        if found < rank:
            raise ValueError(
                f"rank is {rank} but the signal has rank {found}, so its factors are "
                f"not determined; expected a signal of rank at least {rank}"
            )
        self.temporal: Array = left[:, :rank]
        self.mixing: Array = right[:rank].T
        self.dimension: int = freedom(values.shape, rank)
        self.sign: Array = self.temporal @ self.mixing.T

    def project(self, matrix: ArrayLike) -> Array:
        """Return :math:`P_T` of a ``(steps, channels)`` matrix, in the same shape."""
        values = checks.signal("matrix", matrix, len(self.mixing))
        checks.shaped("matrix", values, self.sign.shape)
        along_time = self.temporal @ (self.temporal.T @ values)
        return along_time + (values - along_time) @ self.mixing @ self.mixing.T

    def basis(self) -> Array:
        """Return an orthonormal basis, of shape ``(steps * channels, dimension)``."""
        channels, rank = self.mixing.shape
        checks.fits_dense("the basis", self.sign.size, self.dimension, "use fewer rows")
        complement = np.linalg.qr(self.temporal, mode="complete")[0][:, rank:]
        along_time = np.kron(self.temporal, np.eye(channels))
        return np.hstack([along_time, np.kron(complement, self.mixing)])
