"""Recall of the recent past from a decaying network that has run for a long time."""

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_discrete_lyapunov

from esnlib.decoders.convex import MAX_ITER
from esnlib.decoders.estimate import Recovery, UnderdeterminedWarning
from esnlib.decoders.identifiability import Fit
from esnlib.decoders.l1 import recover_sparse
from esnlib.decoders.problem import warn_underdetermined
from esnlib.networks.network import Network
from esnlib.networks.reservoir import Reservoir, fading
from esnlib.numerics import bases, checks
from esnlib.numerics.checks import Array
from esnlib.numerics.operators import rescaled
from esnlib.numerics.spectra import Modes

__all__ = ["omitted_norm", "recover_recent"]

# A column of A this small, relative to the largest, is lost in rounding.
_ROUNDING = 1e-12


def omitted_norm(
    net: Network, state: ArrayLike, steps: int, *, power: float | None = None
) -> float:
    r"""Estimate the norm of what inputs older than the window left in the state.

    If the inputs are uncorrelated, with mean zero and mean square :math:`P`, those
    older than :math:`N` steps leave a vector whose expected squared norm is

    .. math:: P \sum_{k \ge N} \|W^k Z\|_F^2 .

    Without `power`, :math:`P` is the value for which the whole sum, from
    :math:`k = 0`, is :math:`\|x\|_2^2`. For a network from `Reservoir.random` with
    radius :math:`q`, the estimate is then :math:`q^N \|x\|_2`, which suits any
    stationary stream, correlated or not. It is a typical value, not a bound.

    Parameters
    ----------
    net : Network
        A linear network with a spectral radius below 1.
    state : array_like, shape (nodes,)
        Its state after a stream much longer than the window.
    steps : int
        The length :math:`N` of the window.
    power : float, optional
        The mean square :math:`P` of one entry of the stream, if it is known.

    Examples
    --------
    >>> import numpy as np
    >>> import esnlib as esn
    >>> net = esn.Reservoir.random(nodes=100, radius=0.9, seed=0)
    >>> round(esn.streams.omitted_norm(net, np.ones(100), steps=2), 6)
    8.1
    """
    return _column_and_omitted_norms(*_centred(net, state), steps, power)[1]


def recover_recent(
    net: Network,
    state: ArrayLike,
    steps: int,
    *,
    basis: str | ArrayLike = "canonical",
    power: float | None = None,
    noise: float = 0.0,
    start: int = 0,
    tol: float = 1e-4,
    max_iter: int = MAX_ITER,
) -> Recovery:
    r"""Recover the latest rows of a sparse stream from a decaying network's state.

    The `Recovery`, of shape ``(steps, channels)`` with the newest row last, solves

    .. math:: \min_s \sum_{k, l} \|W^k z_l\|_2 \, |s_l[n-k]|
       \quad \text{subject to} \quad \|x - A s\|_2 \le \varepsilon,

    in which each input is weighted by the norm of its column of :math:`A`, and
    :math:`\varepsilon^2` is the square of `omitted_norm` plus that of `noise`.
    Choose a window several times longer than the stretch that you want, and trust
    only its newest rows: the oldest are there to absorb interference. In another
    basis each atom :math:`\psi` is weighted likewise, by :math:`\|A \psi\|_2`.

    Parameters
    ----------
    net, state, steps, power
        As in `omitted_norm`.
    basis : str or array_like
        As in `recover_sparse`. Wavelets suit a fading window better than cosines, as
        they are localised in time.
    noise : float, optional
        The norm of any error in the state, apart from the omitted inputs.
    start, tol, max_iter
        As in `recover_sparse`.

    Examples
    --------
    >>> import numpy as np
    >>> import esnlib as esn
    >>> rng = np.random.default_rng(0)
    >>> stream = rng.normal(size=5000) * (rng.random(5000) < 0.03)
    >>> net = esn.Reservoir.random(nodes=200, radius=0.995, seed=1)
    >>> result = esn.streams.recover_recent(net, net.final_state(stream), steps=1200)
    >>> esn.relative_mse(result.signal[-300:], stream[-300:]) < 0.01
    True
    """
    noise = checks.number("noise", noise)
    net, state = _centred(net, state)
    norms, omitted = _column_and_omitted_norms(net, state, steps, power)
    floor = _ROUNDING * norms.max()
    usable = int(np.sum(norms.max(axis=1) > floor))
    checks.at_most("steps is {}", steps, usable, "older inputs are lost in rounding")
    atoms = bases.resolve(basis, *norms.shape)
    weights = norms[::-1]
    A = net.measurement(steps, start=start).operator(atoms)
    if not isinstance(atoms, bases.Canonical):
        rows = (A.adjoint(np.eye(1, net.nodes, m)[0]) for m in range(net.nodes))
        weights = np.sqrt(sum(row**2 for row in rows))
    weights, noise = np.maximum(weights, floor), float(np.hypot(omitted, noise))
    options: dict = {"start": start, "tol": tol, "max_iter": max_iter}
    with warnings.catch_warnings(action="ignore", category=UnderdeterminedWarning):
        result = recover_sparse(
            net, state, steps, basis, noise, weights=weights, **options
        )
    if not (result.converged and result.signal.any()):
        return result
    # The oldest rows are meant to be lost, so judge each input by its trace.
    traces = {"sparse": weights * result.coefficients}
    warn_underdetermined(
        reason := Fit(rescaled(A, 1 / weights), state, noise, traces).objection()
    )
    return replace(result, determined=not reason)


def _centred(net: Network, state: ArrayLike) -> tuple[Reservoir, Array]:
    """Return the network as a plain `Reservoir`, and the state less its fixed point."""
    plain, state = fading(net), checks.vector("state", state, net.nodes)
    if not plain.Z.any():
        raise ValueError("net has Z = 0, so no input reaches it")
    [bias] = net.advance(np.zeros((1, net.nodes)), np.zeros((1, net.channels)))
    if bias.any():
        state = state - np.linalg.solve(np.eye(net.nodes) - plain.W, bias)
    return plain, state


def _column_and_omitted_norms(
    net: Reservoir, state: Array, steps: int, power: float | None
) -> tuple[Array, float]:
    """Return the norms of ``W^k z_l``, newest first, and the omitted norm."""
    steps = checks.integer("steps", steps)
    checks.fits_dense("the window", steps, net.channels, "use fewer steps")
    if power is not None:
        power = checks.number("power", power)
    if isinstance(W := net._current_step.modal_weights[0], Modes) and W.equal_moduli:
        norms = np.outer(net.radius ** np.arange(steps), np.linalg.norm(net.Z, axis=0))
        older = np.sum(norms[-1] ** 2) * net.radius**2 / (1 - net.radius**2)
    else:
        W, block = net.W, net.Z
        norms = np.empty((steps, net.channels))
        for age in range(steps):
            norms[age] = np.linalg.norm(block, axis=0)
            block = W @ block
        older = max(np.trace(solve_discrete_lyapunov(W, block @ block.T)), 0.0)
    if power is None:
        power = float(state @ state / (np.sum(norms**2) + older))
    return norms, float(np.sqrt(power * older))
