"""Least squares: the baseline that assumes nothing about the input."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, optimize
from scipy.sparse.linalg import lsqr

from esnlib.decoders.estimate import Estimate
from esnlib.decoders.problem import Problem
from esnlib.networks.network import NetworkLike
from esnlib.numerics import operators
from esnlib.numerics.checks import Array

_DIRECT_ENTRIES, _MAX_ITER = 2**20, 5000


def recover_least_squares(
    net: NetworkLike,
    state: ArrayLike,
    steps: int,
    noise: float = 0.0,
    *,
    start: int = 0,
) -> Array:
    r"""Return the ``(steps, channels)`` signal of least energy that explains a state.

    .. math:: \min_s \|s\|_2 \quad \text{subject to} \quad \|x - A s\|_2 \le \varepsilon

    This is the baseline that assumes nothing about the input; without noise it is
    :math:`A^+ x`. Up to a million matrix entries it is exact. Past that size LSQR runs
    until the residual is within the noise, or for 5,000 iterations, which leaves out
    the smallest singular values of a fading network. It warns as :ref:`sec-trust`
    explains, for instance when there are fewer nodes than unknowns.

    Parameters
    ----------
    net, state, steps, noise, start
        As in :func:`~esnlib.recover_sparse`.

    Examples
    --------
    >>> import esnlib as esn
    >>> net = esn.Reservoir.random(10, seed=0)
    >>> esn.recover_least_squares(net, net.final_state([1, 2, 3]), 3).ravel()
    array([1., 2., 3.])
    """
    return estimate_least_squares(net, state, steps, noise, start=start).signal


def estimate_least_squares(
    net: NetworkLike, state: ArrayLike, steps: int, noise: float = 0, *, start: int = 0
) -> Estimate:
    """Return what `recover_least_squares` does, as an `Estimate`."""
    problem = Problem.checked(net, state, steps, noise, start=start)
    measurement, size = problem.measurement, problem.size or 1.0
    unit, noise = problem.state / size, problem.noise / size
    small = measurement.nodes * steps * problem.shape[1] <= _DIRECT_ENTRIES
    x, cut_short = np.zeros(problem.shape), False
    if noise < 1 and not (small and noise):
        # An iteration is far cheaper unless the matrix is nearly singular.
        x, stop, *_ = lsqr(
            operators.ToScipy(measurement.operator(), measurement.nodes),
            unit,
            atol=1e-12,
            btol=max(noise, 1e-12),
            conlim=0,
            iter_lim=200 if small else _MAX_ITER,
        )
        cut_short = stop == 7  # LSQR reached its iteration limit
    if small and (0 < noise < 1 or cut_short):
        x, cut_short = _least_energy(measurement.matrix(), unit, noise), False
    signal = x.reshape(problem.shape) * size
    # A residual that no input can remove is noise to least squares, and no failure.
    tolerance, used = (1e-3, _MAX_ITER) if cut_short else (1.0, 0)
    return problem.conclude(
        Estimate, signal, iterations=used, tolerance=tolerance, free={"dense": signal}
    )


def _least_energy(A: Array, state: Array, noise: float) -> Array:
    """Return the ridge estimate whose residual is ``noise``, or the nearest one."""
    U, values, Vt = np.linalg.svd(A, full_matrices=False)
    kept = values > np.finfo(float).eps * max(A.shape) * values[0]
    U, values, Vt = U[:, kept], values[kept], Vt[kept]
    projected = state @ U
    allowed = noise**2 - linalg.norm(state - U @ projected) ** 2
    squares = (values / values.max(initial=0)) ** 2

    def excess(log_ridge: float) -> float:
        residuals = projected / (1 + squares / np.exp(log_ridge))
        return float(np.sum(residuals**2) - allowed)

    ridge = 0.0
    if excess(-200) < 0 < excess(200):
        ridge = np.exp(optimize.brentq(excess, -200, 200))
    return (projected / values / (1 + ridge / squares)) @ Vt
