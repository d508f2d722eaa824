"""The contract between networks and decoders: a linear map from window to state.

A decoder asks a `Measurement` for what it needs, and never looks inside the network.
There is one kind for an array or an operator, one for any linear network, and a faster
one for a network with modes.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import fft, linalg, sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from esnlib.numerics import bases, checks, operators
from esnlib.numerics.checks import Array
from esnlib.numerics.covariance import Covariance, DenseCovariance, ModalCovariance
from esnlib.numerics.operators import Operator
from esnlib.numerics.spectra import Modes


class Measurement:
    """The map ``A`` in ``state = A signal + offset``, for a window of ``shape``."""

    nodes: int
    shape: tuple[int, int]
    _operator: Operator
    offset: Array | float = 0.0
    # Whether W is orthogonal: no row fades, and A's columns need no rescaling.
    orthogonal: bool = False

    def operator(self, basis: bases.Basis | None = None) -> Operator:
        """Return the map from a window's coefficients in ``basis`` to the state."""
        return operators.in_basis(self._operator, basis or bases.Canonical())

    def matrix(self) -> Array:
        """Return ``A``, of shape ``(nodes, steps * channels)``, not to be changed."""
        steps, channels = self.shape
        checks.fits_dense("A", self.nodes, steps * channels, "use a smaller window")
        return self._matrix

    @cached_property
    def _matrix(self) -> Array:
        return operators.dense(self.operator(), self.nodes)

    # These two let a decoder of nonlinear networks take a linear one; see `Unrolled`.
    def state(self, signal: Array) -> Array:
        return self.matrix() @ signal.ravel() + self.offset

    def jacobian(self, signal: Array) -> Array:
        return self.matrix()

    def column_norms(self) -> Array:
        """Return roughly the norm of each column of ``A``, in the window's shape."""
        return self._column_norms

    traces = column_norms  # a released name

    @cached_property
    def _column_norms(self) -> Array:
        return operators.column_norms(self.operator(), self.nodes)

    def part(self, state: Array, nodes: int) -> tuple["Measurement", Array]:
        """Return about ``nodes`` evenly spaced rows of ``A``, and their values."""
        rows = _evenly_spaced(self.nodes, nodes)
        return MatrixMeasurement(self.matrix()[rows], self.shape[0]), state[rows]

    def gram(self) -> Array:
        """Return ``A A.T``."""
        return self.covariance(np.ones(self.shape[0])).matrix()

    def covariance(self, spectrum: Array, mixes: Array | None = None) -> Covariance:
        """Return the state's covariance, for an input with independent DCT rows.

        Row ``k`` has the covariance ``spectrum[k] * mixes @ mixes.T``.
        """
        states = self._cosines * np.sqrt(spectrum)[:, None]
        return DenseCovariance(states if mixes is None else states @ mixes)

    @cached_property
    def _cosines(self) -> Array:
        blocks = self.matrix().reshape(self.nodes, *self.shape)
        return fft.dct(blocks, axis=1, norm="ortho")


def _evenly_spaced(size: int, count: int) -> Array:
    return np.arange(min(count, size)) * size // min(count, size)


class MatrixMeasurement(Measurement):
    """An array, a sparse matrix or a SciPy operator that acts on ``signal.ravel()``."""

    def __init__(self, A: Any, steps: int) -> None:
        is_dense = not (hasattr(A, "matvec") or sparse.issparse(A))
        A = checks.real_array("net", A) if is_dense else aslinearoperator(A)
        if len(A.shape) != 2 or A.shape[1] % steps or 0 in A.shape:
            raise ValueError(
                f"net has shape {A.shape}; expected (nodes, steps * channels), "
                f"with steps={steps}"
            )
        self.nodes, self.shape = A.shape[0], (steps, A.shape[1] // steps)
        if is_dense:
            self._matrix, self._operator = A, operators.Stored(A, self.shape)
            norms = linalg.norm(A, axis=0).reshape(self.shape)
            self._column_norms = operators.positive(norms)
        else:
            _check_adjoint(A)
            self._operator = operators.FromScipy(A, self.shape)


def _check_adjoint(A: LinearOperator) -> None:
    """Refuse a wrong ``rmatvec``, with which a certificate would prove nothing."""
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal(A.shape[1]), rng.standard_normal(A.shape[0])
    try:
        back = checks.real_array("net.rmatvec(y)", A.rmatvec(y))
    except NotImplementedError:
        raise ValueError("net has no rmatvec; decoders need its transpose") from None
    image = checks.real_array("net.matvec(x)", A.matvec(x))
    if abs(y @ image - back @ x) > 1e-4 * np.linalg.norm(image):
        raise ValueError(
            "net.rmatvec is not the transpose of net.matvec: for random x and y, "
            f"y @ matvec(x) is {y @ image:.6g} and rmatvec(y) @ x is {back @ x:.6g}"
        )


class RecurrentMeasurement(Measurement):
    """The final state of ``x = W x + sign Z row``, with one sign for each row."""

    def __init__(self, W: Any, Z: Array, signs: Array, offset: Array | float) -> None:
        self.nodes, self.shape, self.offset = len(Z), (len(signs), Z.shape[1]), offset
        self._W, self._Z, self._signs = W, Z, signs

    @cached_property
    def _operator(self) -> Operator:  # type: ignore[override]
        with np.errstate(over="ignore", invalid="ignore"):
            operator = operators.Chunked(self._W, self._Z, self._signs)
            squares = operator.adjoint(np.ones(self.nodes)) ** 2
        checks.no_overflow(squares, self.shape[0])
        return operator

    @cached_property
    def _matrix(self) -> Array:
        return operators.krylov(self._W, self._Z, self._signs)


class ModalMeasurement(RecurrentMeasurement):
    """A recurrence whose ``W`` is a `Modes`. Nothing here but `matrix` forms ``A``."""

    def __init__(self, W: Modes, Z: Array, signs: Array, offset: Array | float) -> None:
        super().__init__(W, Z, signs, offset)
        self._last: tuple[bases.Basis | None, Operator] | None = None
        moduli = np.abs(W.values)
        self.orthogonal = bool(np.abs(moduli - 1).max() <= 1e-9)
        with np.errstate(over="ignore"):
            checks.no_overflow(moduli.max() ** (2 * len(signs) - 2), len(signs))

    def operator(self, basis: bases.Basis | None = None) -> Operator:
        basis = None if isinstance(basis, bases.Canonical) else basis
        if self._last is None or self._last[0] is not basis:
            atoms = basis or bases.Canonical()
            self._last = basis, operators.modal(self._W, self._Z, self._signs, atoms)
        return self._last[1]

    @cached_property
    def _column_norms(self) -> Array:
        moduli = np.abs(self._W.values)
        if np.ptp(moduli) > 1e-9:
            return super()._column_norms
        decay = moduli.mean() ** np.arange(self.shape[0])[::-1]
        return operators.positive(np.outer(decay, np.hypot.reduce(self._Z, axis=0)))

    def part(self, state: Array, nodes: int) -> tuple[Measurement, Array]:
        W = self._W
        kept = _evenly_spaced(len(W.values), nodes * len(W.values) // self.nodes)
        modes = Modes(W.values[kept], int(np.sum(kept < W.pairs)))
        Z, state = (modes.unpack(W.pack(v)[kept]) for v in (self._Z, state))
        return ModalMeasurement(modes, Z, self._signs, 0.0), state

    def covariance(self, spectrum: Array, mixes: Array | None = None) -> Covariance:
        B = self._W.pack(self._Z if mixes is None else self._Z @ mixes)
        return ModalCovariance(self._W, self._cosines * np.sqrt(spectrum)[:, None], B.T)

    @cached_property
    def _cosines(self) -> Array:
        checks.fits_dense("W's powers", self.shape[0], self.nodes, "use fewer steps")
        powers = operators.signed_powers(self._W, self._signs)
        return fft.dct(powers, axis=0, norm="ortho")
