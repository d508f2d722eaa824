"""The map from a window of input to the final state, in its several forms.

With eigenvalues ``d`` and modal input weights ``z``, mode ``m`` ends at
``sum_l z[m, l] sum_n d[m]**(steps - 1 - n) signal[n, l]``. `ModalProduct` does the
inner sum as one matrix product and `Fourier` as a non-uniform FFT; neither forms the
``nodes x (steps * channels)`` matrix. `Chunked` needs no modes. Each answers in the
precision of its argument, float32 or float64.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from esnlib.numerics.bases import Basis, Canonical, Explicit
from esnlib.numerics.checks import Array
from esnlib.numerics.spectra import Modes

# Beyond this many steps the non-uniform FFT beats the matrix product, unless the nodes
# are so few that the factor stays in the processor's cache.
FOURIER_STEPS = 600
_CACHED_ENTRIES = 2**19
MAX_FACTOR_ENTRIES = 2**24
# For a smaller matrix, folding costs more than it saves.
_FOLDED_ENTRIES = 2**19
# `ModalProduct` and `Fourier` keep several copies of Z, which past this size matters.
MAX_COPIED_ENTRIES = 2**22
# A matrix this small is one chunk: a loop would cost more than it saves.
_ONE_CHUNK_ENTRIES = 2**20
# Past this size a power of a general W costs more than long chunks save.
_MAX_POWERED_NODES = 2500
# Smaller powers are set to zero, since subnormal floats are very slow to multiply.
_TINY = 1e-30
_COMPLEX = {"f": np.complex64, "d": np.complex128}


class Operator(Protocol):
    """A linear map from arrays of ``shape`` to states, and its adjoint."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def forward(self, x: Array, /) -> Array: ...

    def adjoint(self, y: Array, /) -> Array: ...


class _ByPrecision(dict):
    """An array indexed by dtype, with each conversion cached."""

    def __init__(self, array: Array) -> None:
        self._array = array

    def __missing__(self, dtype: np.dtype) -> Array:
        return self.setdefault(dtype, self._array.astype(dtype, copy=False))


def _gains(modes: Modes, signs: Array) -> Array:
    """Return each row's sign times its decay, for eigenvalues of one modulus."""
    decay = np.abs(modes.values).mean() ** np.arange(len(signs) - 1, -1, -1)
    return np.where(decay < _TINY, 0, decay * signs)


class ModalProduct:
    """One product with the Fourier factor, which absorbs the signs and the basis."""

    def __init__(self, modes: Modes, Z: Array, signs: Array, basis: Basis) -> None:
        self.shape, self._modes = (len(signs), Z.shape[1]), modes
        # Real and imaginary parts lie side by side, so that the product is a real one.
        factor = basis.analyse(signed_powers(modes, signs).view(float))
        self._factor = _ByPrecision(np.ascontiguousarray(factor))
        self._weights = _ByPrecision(np.ascontiguousarray(modes.pack(Z).T))

    def forward(self, x: Array) -> Array:
        spectra = x.T.dot(self._factor[x.dtype]).view(_COMPLEX[x.dtype.char])
        spectra *= self._weights[spectra.dtype]
        return self._modes.unpack(np.add.reduce(spectra))

    def adjoint(self, y: Array) -> Array:
        packed = self._modes.pack(y)
        spectra = self._weights[packed.dtype].conj() * packed
        return self._factor[y.dtype].dot(spectra.view(y.dtype).T)


class Folded:
    """`ModalProduct` at half the cost, for eigenvalues of one modulus.

    With time counted from the window's middle, the cosines see only the signal's even
    part and the sines only its odd part. The fold absorbs the signs and the basis.
    """

    def __init__(self, modes: Modes, Z: Array, signs: Array, basis: Basis) -> None:
        steps, _ = self.shape = (len(signs), Z.shape[1])
        self._modes = modes
        phases, half = np.angle(modes.values), (steps + 1) // 2
        powers = _powers(np.exp(1j * phases), half)
        powers *= np.exp(0.5j * phases * (1 - steps % 2))
        self._factor = _ByPrecision(np.stack([powers.real, powers.imag]))
        older, newer = np.eye(steps)[half - 1 :: -1], np.eye(steps)[-half:]
        fold = np.vstack([np.maximum(older, newer), older - newer])
        self._fold = _ByPrecision(basis.analyse((fold * _gains(modes, signs)).T))
        # Multiplication by the complex weights, written out in real arithmetic.
        weights = modes.pack(Z).T * np.exp(0.5j * phases * (steps - 1))
        real, imag = weights.real, weights.imag
        self._mix = _ByPrecision(
            np.ascontiguousarray([np.vstack([real, -imag]), np.vstack([imag, real])])
        )

    def forward(self, x: Array) -> Array:
        x = self._fold[x.dtype].T.dot(x).reshape(2, -1, x.shape[1])
        mix = self._mix[x.dtype]
        spectra = (x.mT @ self._factor[x.dtype]).reshape(mix.shape[1:])
        parts = np.einsum("ajm,jm->am", mix, spectra).T.ravel()
        return self._modes.unpack(parts.view(_COMPLEX[x.dtype.char]))

    def adjoint(self, y: Array) -> Array:
        parts = self._modes.pack(y).view(y.dtype).reshape(-1, 2).T.copy()
        spectra = np.einsum("ajm,am->jm", self._mix[y.dtype], parts)
        parts = self._factor[y.dtype] @ spectra.reshape(2, self.shape[1], -1).mT
        return self._fold[y.dtype].dot(parts.reshape(-1, self.shape[1]))


def _powers(values: Array, count: int) -> Array:
    """Return ``values**n`` in row ``n``, by doubling: far cheaper than ``exp``."""
    powers = np.ones((count, len(values)), complex)
    done = 1
    while done < count:
        more = min(done, count - done)
        np.multiply(powers[:more], powers[done - 1] * values, powers[done:][:more])
        done += more
    return powers


def signed_powers(modes: Modes, signs: Array) -> Array:
    """Return ``signs[n] * values[m]**(steps - 1 - n)`` in row ``n``, column ``m``."""
    return _flushed(_powers(modes.values, len(signs))[::-1] * signs[:, None], 1.0)


def _flushed(values: Array, scale: float) -> Array:
    values[np.abs(values) < _TINY * scale] = 0
    return values


class Fourier:
    """A non-uniform FFT of each channel. All eigenvalues must share one modulus."""

    def __init__(self, modes: Modes, Z: Array, signs: Array) -> None:
        steps, channels = self.shape = (len(signs), Z.shape[1])
        phases = np.angle(modes.values)
        self._modes, self._gain = modes, _gains(modes, signs)
        # The transform counts time from the window's middle, hence a phase shift.
        shift = np.exp(1j * phases * (steps - 1 - steps // 2))
        self._weights = np.ascontiguousarray(modes.pack(Z).T * shift)
        # Two real channels are packed into a complex one, read at +phase and -phase.
        self._packed = (channels + 1) // 2
        self._points, self._plans = np.r_[phases, -phases], dict[tuple, Any]()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_plans": {}}  # a plan cannot be pickled

    def _transform(self, kind: int, values: Array, dtype: np.dtype) -> Array:
        import finufft

        # The rounding of a phase, times the length, limits the accuracy.
        eps = 1e-7 if dtype == np.float32 else max(1e-13, 1e-15 * self.shape[0])
        if (kind, eps) not in self._plans:
            # Always in double precision: a float32 phase is off by 1e-7, and the
            # window's length multiplies that.
            settings = kind, self.shape[:1], self._packed, eps, -1 if kind == 2 else 1
            self._plans[kind, eps] = finufft.Plan(*settings, "complex128", nthreads=1)
            self._plans[kind, eps].setpts(self._points)
        return self._plans[kind, eps].execute(values)

    def forward(self, x: Array) -> Array:
        half, channels = self._packed, self.shape[1]
        packed = np.zeros((half, len(x)), complex)
        np.multiply(x.T[:half], self._gain, packed.real)
        np.multiply(x.T[half:], self._gain, packed.imag[: channels - half])
        plus, minus = np.hsplit(self._transform(2, packed, x.dtype), 2)
        minus = minus.conj()
        spectra = np.vstack([(plus + minus) * 0.5, (plus - minus) * -0.5j])[:channels]
        state = self._modes.unpack((spectra * self._weights).sum(axis=0))
        return state.astype(x.dtype, copy=False)

    def adjoint(self, y: Array) -> Array:
        half, channels = self._packed, self.shape[1]
        spectra = self._weights.conj() * (self._modes.pack(y) / 2)
        first, second = spectra[:half], np.zeros_like(spectra[:half])
        second[: channels - half] = 1j * spectra[half:]
        both = np.hstack([first + second, (first - second).conj()], dtype=complex)
        packed = self._transform(1, both, y.dtype)
        out = np.empty(self.shape, y.dtype, order="F")
        np.multiply(packed.real, self._gain, out.T[:half])
        np.multiply(packed.imag[: channels - half], self._gain, out.T[half:])
        return out


class Chunked:
    """The recurrence for any ``W``, taken ``chunk`` rows at a time.

    One matrix product gives what each chunk adds to the state, and ``W**chunk``
    carries the sum from one chunk to the next. A chunk of one row is the recurrence
    itself, and a chunk of all rows is the matrix.
    """

    def __init__(self, W: Any, Z: Array, signs: Array, chunk: int = 0) -> None:
        steps, channels = self.shape = (len(signs), Z.shape[1])
        self.chunk = chunk = chunk or _chunk_length(W, Z, steps)
        self._signs, self._padding = signs[:, None], -steps % chunk
        block = Z
        if chunk > 1:
            block = _flushed(krylov(W, Z, np.ones(chunk)), np.abs(Z).max())
        self._block = _ByPrecision(block)
        self._carry = _power(W, chunk) if chunk < steps else None
        count, size = -(-steps // chunk), max(MAX_COPIED_ENTRIES // len(Z), 1)
        self._batches = [slice(i, i + size) for i in range(0, count, size)]
        self._layout = (count, chunk * channels)

    def forward(self, x: Array) -> Array:
        chunks = np.zeros(self._layout, x.dtype)
        np.multiply(x, self._signs, chunks.reshape(-1, x.shape[1])[self._padding :])
        state = None
        for batch in self._batches:
            for added in chunks[batch] @ self._block[x.dtype].T:
                state = added if state is None else self._carry @ state + added
        return np.asarray(state, x.dtype)

    def adjoint(self, y: Array) -> Array:
        chunks, back = np.empty(self._layout, y.dtype), None
        transposed = None if self._carry is None else self._carry.T
        for batch in reversed(self._batches):
            backs = np.empty((len(chunks[batch]), len(y)), y.dtype)
            for row in backs[::-1]:
                row[:] = back = y if back is None else transposed @ back
            chunks[batch] = _flushed(backs, np.abs(y).max()) @ self._block[y.dtype]
        rows = chunks.reshape(-1, self.shape[1])[self._padding :]
        return np.multiply(rows, self._signs, rows)


def _chunk_length(W: Any, Z: Array, steps: int) -> int:
    """Balance the size of the block against the number of products with W**chunk."""
    nodes, channels = Z.shape
    if steps * Z.size <= _ONE_CHUNK_ENTRIES:
        return steps
    most = min(steps, MAX_COPIED_ENTRIES // Z.size)
    if isinstance(W, Modes):
        return max(min(most, math.isqrt(steps)), 1)
    best = min(most, math.isqrt(steps * nodes // channels))
    # A power of two, so that W**chunk takes only squarings.
    return 1 << max(best.bit_length() - 1, 0) if nodes <= _MAX_POWERED_NODES else 1


def _power(W: Any, exponent: int) -> Any:
    if isinstance(W, Modes):
        return W.with_values(_flushed(W.values**exponent, 1.0))
    if exponent == 1:
        return W
    whole = W.toarray() if sparse.issparse(W) else W
    return _flushed(np.linalg.matrix_power(whole, exponent), 1e-100)


class Stored:
    """A matrix that acts on arrays of ``shape``."""

    def __init__(self, matrix: Array, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self._matrix = _ByPrecision(_flushed(matrix.copy(), np.abs(matrix).max()))

    def forward(self, x: Array) -> Array:
        return self._matrix[x.dtype] @ x.ravel()

    def adjoint(self, y: Array) -> Array:
        return (y @ self._matrix[y.dtype]).reshape(self.shape)


@dataclass(frozen=True)
class FromScipy:
    """A SciPy operator that acts on arrays of ``shape``. It gets float64 copies."""

    operator: LinearOperator
    shape: tuple[int, ...]

    def forward(self, x: Array) -> Array:
        return np.array(self.operator.matvec(x.ravel().astype(float)), x.dtype)

    def adjoint(self, y: Array) -> Array:
        back = self.operator.rmatvec(y.astype(float))
        return np.array(back, y.dtype).reshape(self.shape)


@dataclass(frozen=True)
class Composed:
    """An operator applied after the map ``before``, whose adjoint is ``back``."""

    operator: Operator
    before: Callable[[Array], Array]
    back: Callable[[Array], Array]
    shape: tuple[int, ...]

    def forward(self, x: Array) -> Array:
        return self.operator.forward(self.before(x))

    def adjoint(self, y: Array) -> Array:
        return self.back(self.operator.adjoint(y))


class SinglePrecision:
    """An operator on float64 that works in float32, for inner iterations."""

    def __init__(self, operator: Operator, nodes: int) -> None:
        self._operator, self.shape = operator, operator.shape
        # An operator in extreme units would leave the range of float32.
        gain = np.abs(operator.adjoint(np.ones(nodes))).max()
        self._dtype = np.float32 if 1e-12 < gain < 1e12 else np.float64

    def _apply(self, product: Callable[[Array], Array], values: Array) -> Array:
        size = np.abs(values).max() or 1.0
        unit = (values / size).astype(self._dtype)
        return np.multiply(product(unit), size, dtype=float)

    def forward(self, x: Array) -> Array:
        return self._apply(self._operator.forward, x)

    def adjoint(self, y: Array) -> Array:
        return self._apply(self._operator.adjoint, y)


def in_basis(operator: Operator, basis: Basis) -> Operator:
    """Return the operator as a map from coefficients in ``basis``."""
    if isinstance(basis, Canonical):
        return operator
    return Composed(operator, basis.synthesise, basis.analyse, operator.shape)


@cache
def _finufft_loads() -> bool:
    """finufft has no wheel for some systems, and on others its wheel fails to load."""
    try:
        import_module("finufft")
    except (ImportError, OSError):
        return False
    return True


def modal(modes: Modes, Z: Array, signs: Array, basis: Basis) -> Operator:
    """Return the fastest form of the map from coefficients to the final state."""
    steps = len(signs)
    fits = steps * len(modes.values) <= MAX_FACTOR_ENTRIES
    wide = Z.size > MAX_COPIED_ENTRIES and steps <= FOURIER_STEPS
    long = steps > max(FOURIER_STEPS, _CACHED_ENTRIES // modes.size) or not fits
    if long and not wide and modes.equal_moduli and _finufft_loads():
        return in_basis(Fourier(modes, Z, signs), basis)
    if wide or not fits:
        return in_basis(Chunked(modes, Z, signs), basis)
    short = steps <= min(modes.size // 2, FOURIER_STEPS)
    folds = short and steps * Z.size > _FOLDED_ENTRIES and modes.equal_moduli
    form = Folded if folds else ModalProduct
    if isinstance(basis, Explicit) and basis.joint:
        return in_basis(form(modes, Z, signs, Canonical()), basis)
    return form(modes, Z, signs, basis)


def dense(operator: Operator, nodes: int) -> Array:
    """Return the matrix of an operator, with one adjoint product per row."""
    return np.array(
        [operator.adjoint(np.eye(1, nodes, m)[0]).ravel() for m in range(nodes)]
    )


def krylov(W: Any, Z: Array, signs: Array, oldest_first: bool = True) -> Array:
    """Return the measurement matrix, with one block of columns per step."""
    matrix = np.empty((len(Z), len(signs), Z.shape[1]))
    for n in range(len(signs))[:: -1 if oldest_first else 1]:
        matrix[:, n] = signs[n] * Z
        Z = W @ Z
    return matrix.reshape(len(Z), -1)


def column_norms(operator: Operator, nodes: int) -> Array:
    """Estimate the norm of each column from fixed random probes."""
    probes = np.random.default_rng(0).standard_normal((32, nodes))
    return positive(np.sqrt(sum(operator.adjoint(p) ** 2 for p in probes) / 32))


def positive(norms: Array) -> Array:
    """Raise column norms that are nearly zero, so that one can divide by them."""
    return np.maximum(norms, _TINY * norms.max() or 1.0)


def rescaled(operator: Operator, factors: Array) -> Operator:
    """Return the operator with each column multiplied by its factor."""
    cast = _ByPrecision(factors)

    def scale(x: Array) -> Array:
        return x * cast[x.dtype]

    return Composed(operator, scale, scale, operator.shape)


def of_sum(operator: Operator, count: int) -> Operator:
    """Return the operator applied to the sum of ``count`` stacked arrays."""
    return Composed(
        operator,
        before=lambda parts: parts.sum(axis=0),
        back=lambda g: np.stack([g] * count),
        shape=(count, *operator.shape),
    )


class ToScipy(LinearOperator):
    """An operator wrapped for SciPy, on flat vectors in float64."""

    def __init__(self, operator: Operator, nodes: int) -> None:
        super().__init__(float, (nodes, math.prod(operator.shape)))
        self._operator = operator

    def _matvec(self, x: Array) -> Array:
        if np.iscomplexobj(x):
            return self._matvec(x.real) + 1j * self._matvec(x.imag)
        window = np.asarray(x, float).reshape(self._operator.shape)
        return self._operator.forward(window)

    def _rmatvec(self, y: Array) -> Array:
        if np.iscomplexobj(y):
            return self._rmatvec(y.real) + 1j * self._rmatvec(y.imag)
        return self._operator.adjoint(np.asarray(y, float).ravel()).ravel()
