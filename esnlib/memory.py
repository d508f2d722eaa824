"""The memory curve of a linear network, computed without its covariance matrix.

The textbook formula inverts the covariance of the state, whose condition number
grows exponentially with the number of nodes. The curve does not depend on the
coordinates of the state, so the network is rebuilt instead as a chain of one-node
all-pass filters. Their states are uncorrelated and have variance one, which leaves
nothing to invert.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import linalg
from scipy.signal import lfilter

from esnlib.networks.network import checked
from esnlib.networks.reservoir import Reservoir, fading
from esnlib.numerics import checks, reachable
from esnlib.numerics.checks import Array

__all__ = ["memory_curve"]

_MAX_NODES = 4000  # the Schur form takes cubic time
_TOLERANCE = 1e-5  # the most that rounding may move an entry without a warning

# A link of the chain: its eigenvalue, and the unit mix of channels that drives it.
_Link: TypeAlias = tuple[complex, Array]


def memory_curve(net: Reservoir, lags: int, noise: float = 0.0) -> Array:
    r"""Return how much of each past input a linear readout can recover.

    The input is white: uncorrelated across time and channels, with variance one.
    Entry :math:`k` is the squared correlation between the input of :math:`k` steps
    ago and its best linear estimate from the present state, summed over channels:

    .. math::

        \begin{aligned}
        m(k) &= \operatorname{tr}\bigl[(W^k Z)^\top (P + \sigma^2 I)^+ W^k Z\bigr], \\
        P &= \sum_{j \ge 0} W^j Z (W^j Z)^\top .
        \end{aligned}

    Nothing is simulated and :math:`P` is never formed, so the result stays accurate
    when :math:`P` is singular to working precision.

    Parameters
    ----------
    net : Reservoir
        A linear network of at most 4,000 nodes, with spectral radius below 1. A leak
        is allowed for. Neither a bias nor scrambling changes the curve.
    lags : int
        The number of entries to return, from lag 0, the newest input, to ``lags - 1``.
    noise : float
        The standard deviation :math:`\sigma` of independent noise on each node as it
        is read. It does not enter the dynamics.

    Returns
    -------
    ndarray, shape (lags,)
        A curve between 0 and ``net.channels``. Without noise it never rises, and
        sums over all lags to the capacity: the dimensions that the input can reach.

    Warns
    -----
    RuntimeWarning
        If rounding decides the curve, as it can when ``W`` is far from normal or
        ``noise`` is tiny. The curve is computed a second time, from weights changed
        in their last digit, and the two are compared.

    Notes
    -----
    Without noise the capacity is a rank, so it jumps when two eigenvalues merge or a
    mode is cut off from the input. For a normal ``W``, relative differences and
    couplings below ``1e-10`` count as zero. For any other the rank is counted exactly.
    Much of a noiseless curve may rest on directions of the state so faint that no
    measurement would find them, so give ``noise`` to compare with `measured_memory`.

    Examples
    --------
    One node with weight :math:`w` has :math:`m(k) = (1 - w^2) w^{2k}`.

    >>> import esnlib as esn
    >>> esn.memory_curve(esn.Reservoir([[0.5]], [[1.0]]), 3).round(6).tolist()
    [0.75, 0.1875, 0.046875]
    >>> net = esn.Reservoir.random(nodes=50, radius=0.8, seed=0)
    >>> [round(esn.memory_curve(net, 500, noise).sum()) for noise in (0, 0.001)]
    [50, 30]
    """
    lags = checks.integer("lags", lags)
    noise = checks.number("noise", noise)
    if not checked(net).is_linear:
        raise ValueError(
            f"net is {net!r}, which is not linear, so it has no exact memory curve; "
            "use measured_memory, or net.linearised() for small inputs"
        )
    checks.at_most("net has {} nodes", net.nodes, _MAX_NODES, "use measured_memory")
    net = fading(net)
    checks.fits_dense("the responses", lags, 2 * net.channels**2, "use fewer lags")
    if not net.Z.any():
        return np.zeros(lags)
    W, Z = reachable.connected(net.W, net.Z)
    size = np.abs(Z).max()
    if noise:
        curve = _verified(partial(_noisy_curve, lags, noise / size), W, Z / size)
    else:
        curve = _noiseless_curve(lags, W, np.ldexp(Z, -np.frexp(size)[1]))
    return np.minimum(curve, net.channels)


def _verified(curve_of: Callable[[Array, Array], Array], W: Array, Z: Array) -> Array:
    """Return a curve, and warn if the last digit of the weights changes it."""
    rng = np.random.default_rng(0)
    perturbed = (a * (1 + 1e-15 * rng.standard_normal(a.shape)) for a in (W, Z))
    with np.errstate(all="ignore"):
        curve, other = curve_of(W, Z), curve_of(*perturbed)
    if not np.isfinite(curve).all():
        raise ValueError(
            "net is so far from normal that its impulse responses, which grow before "
            "they fade, are past float64's range; use fewer nodes or weaker couplings"
        )
    if not (change := np.abs(curve - other).max()) <= _TOLERANCE:
        _warn(f"changing the last digit of the weights moves it by {change:.1g}")
    return curve


def _warn(cause: str) -> None:
    checks.warn(
        f"rounding decides this memory curve: {cause}. Some directions of the state "
        "are too faint beside the others for float64, as is common when W is far from "
        "normal; a larger noise= leaves them out",
        RuntimeWarning,
    )


def _noisy_curve(lags: int, noise: float, W: Array, Z: Array) -> Array:
    """Evaluate the formula with a triangular ``root``, a square root of ``P``."""
    root, power = Z.T, W
    while np.abs(power).max() > 1e-20:  # each pass doubles the lags summed in P
        root = np.asarray(np.linalg.qr(np.vstack([root, root @ power.T]), "r"))
        power = power @ power
        if not np.isfinite(root).all():
            return np.full(lags, np.nan)
    root = np.asarray(np.linalg.qr(np.vstack([root, noise * np.eye(len(W))]), "r"))
    curve, block = np.zeros(lags), Z
    for lag in range(lags):
        whitened = linalg.solve_triangular(root, block, trans="T", check_finite=False)
        curve[lag], block = np.sum(whitened**2), W @ block
    return curve


def _noiseless_curve(lags: int, W: Array, Z: Array) -> Array:
    """Find the part of the network that the input reaches, and rebuild it."""
    T, B = _triangular(W, Z)
    if np.abs(np.tril(T, -1)).max() <= 1e-13 * np.abs(T).max():
        links = _modal_links(*reachable.modes(np.diag(T), B))
        return _chain_curve(lags, Z.shape[1], links)
    W, (scales, _) = linalg.matrix_balance(W, permute=False, separate=True)
    W, Z, cause = reachable.restricted(W, Z / scales[:, None])
    if cause:
        _warn(cause)

    def curve_of(W: Array, Z: Array) -> Array:
        return _chain_curve(lags, Z.shape[1], _triangular_links(*_triangular(W, Z)))

    return _verified(curve_of, W, Z)


def _chain_curve(lags: int, channels: int, links: Iterator[_Link]) -> Array:
    """Send an impulse on each channel down the chain, and add up the squared states."""
    # signal[c, d, k]: what channel c carries k steps after an impulse on channel d.
    signal = np.zeros((channels, channels, lags), dtype=complex)
    signal[:, :, 0] = np.eye(channels)
    curve = np.zeros(lags)
    for value, mix in links:
        gain = np.sqrt((1 - abs(value)) * (1 + abs(value)))
        drive = np.tensordot(mix, signal, axes=1)
        state = lfilter([gain], [1, -value], drive)
        curve += np.sum(state.real**2 + state.imag**2, axis=0)
        output = -np.conj(value) * drive
        output[:, 1:] += gain * state[:, :-1]
        signal += np.multiply.outer(mix.conj(), output - drive)
    return curve


def _triangular(W: Array, Z: Array) -> tuple[Array, Array]:
    """Return the network in unitary coordinates that make ``W`` lower triangular."""
    T, U = linalg.rsf2csf(*linalg.schur(W))
    return T[::-1, ::-1], (U.conj().T @ Z)[::-1]


def _modal_links(values: Array, B: Array) -> Iterator[_Link]:
    """Yield uncoupled modes in turn, rewriting the rest as driven by their output."""
    while len(values):
        B = B / np.linalg.norm(B, axis=1, keepdims=True)
        value, mix, values, B = values[0], B[0], values[1:], B[1:]
        yield value, mix
        along = B @ mix.conj()
        shrunk = along * (values - value) / (1 - np.conj(value) * values)
        B = B - np.outer(along, mix) + np.outer(shrunk, mix)


def _triangular_links(T: Array, B: Array) -> Iterator[_Link]:
    """Do the work of ``_modal_links`` when each node also drives the later ones."""
    if B.shape[1] == 1:  # one channel leaves no choice of mix
        yield from ((value, np.ones(1)) for value in np.diag(T))
        return
    while len(T):
        B = B / np.abs(B).max()
        size = linalg.norm(B[0])
        if not size > np.finfo(float).tiny:
            raise ValueError(
                "net has input paths whose strengths differ by more than float64 "
                "can hold; rescale its nodes"
            )
        value, mix, coupling = T[0, 0], B[0] / size, T[1:, 0]
        yield value, mix
        T, B = T[1:, 1:], B[1:]
        if len(T):
            along = B @ mix.conj()
            system = -np.conj(value) * T
            system[np.diag_indices(len(T))] += 1
            drive = T @ along - value * along + size * coupling
            shrunk = linalg.solve_triangular(system, drive, lower=True)
            B = B - np.outer(along, mix) + np.outer(shrunk, mix)
