"""Fixed points of a network, and the linear system that holds near one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from esnlib.converse.rnn import RNN, checked_rnn
from esnlib.networks.step import WeightStep
from esnlib.numerics import checks
from esnlib.numerics.checks import Array
from esnlib.numerics.operators import krylov


class Linearisation(NamedTuple):
    r"""The system that small deviations from a fixed point obey.

    .. math::

        \Delta h[k] = A \Delta h[k-1] + G \Delta x[k], \qquad
        \Delta y[k] = C \Delta h[k].

    Attributes
    ----------
    A, G, C : ndarray
        Of shapes ``(states, states)``, ``(states, inputs)`` and ``(outputs, states)``.

    Examples
    --------
    >>> A, G, C = linearise(RNN(W=0.5, F=2.0, b=0.0, C=3.0), 1.0)
    >>> A.item(), G.item(), C.item()
    (0.5, 2.0, 3.0)
    """

    A: Array
    G: Array
    C: Array


def fixed_point(rnn: RNN, level: ArrayLike) -> Array:
    r"""Return the state vector at which an `RNN` settles for a constant input.

    Solves :math:`h = \phi(W h + F x + b)` by running the network from zero.
    There is exactly one solution when :math:`\|W\| < 1` for ReLU and tanh, and
    :math:`\|W\| < 4` for the sigmoid. Other networks may have none or several;
    one that has not settled after 50,000 steps raises ``ValueError``.

    Parameters
    ----------
    rnn : RNN
        The network.
    level : array_like, shape (inputs,)
        The constant input :math:`x`; a number if there is one input.

    Examples
    --------
    >>> fixed_point(RNN(W=0.5, F=1.0, b=0.0, C=1.0), 1.0).round(12).tolist()
    [2.0]
    """
    return _step_at(rnn, level).resting_point()[0][0]


def linearise(rnn: RNN, level: ArrayLike) -> Linearisation:
    r"""Return the `Linearisation` about the fixed point for a constant input.

    With :math:`D` the diagonal matrix of the activation's slopes at the fixed
    point, :math:`A = D W` and :math:`G = D F`. ``rnn`` and ``level`` are as in
    `fixed_point`. No ReLU unit may sit at its corner, where there is no derivative.

    Examples
    --------
    >>> rnn = RNN(W=1.0, F=1.0, b=0.0, C=1.0, activation="sigmoid")
    >>> linearise(rnn, -0.5).A.round(12).tolist()
    [[0.25]]
    """
    state, silence = (step := _step_at(rnn, level)).resting_point()
    drive = rnn.W @ state[0] + step.bias
    if rnn.activation == "relu" and (drive == 0).any():
        raise ValueError(
            f"state {np.argmax(drive == 0)} sits at the corner of the ReLU, "
            "where there is no derivative; choose another level"
        )
    [A], [G] = step.derivatives(state, silence)
    return Linearisation(A, G, rnn.C)


def controllability_matrix(system: Linearisation) -> Array:
    r"""Return :math:`[G, AG, \dots, A^{m-1} G]` for a `Linearisation` of m states.

    The system is controllable when this ``(m, m * inputs)`` matrix has rank :math:`m`.
    Its columns shrink geometrically, so a numerical rank is reliable only for a few
    states.

    Examples
    --------
    >>> rnn = RNN(W=[[0, 0], [0.5, 0]], F=[1, 0], b=1.0, C=[1, 0])
    >>> controllability_matrix(linearise(rnn, 0.0)).tolist()
    [[1.0, 0.0], [0.0, 0.5]]
    """
    A, G, _ = checks.instance("system", system, Linearisation, "from linearise(rnn, x)")
    return krylov(A, G, np.ones(len(A)), oldest_first=False)


def observability_matrix(system: Linearisation) -> Array:
    r"""Return :math:`C, CA, \dots, C A^{m-1}`, stacked, for a system of m states.

    The system is observable when this ``(m * outputs, m)`` matrix has rank :math:`m`.
    As for `controllability_matrix`, a numerical rank is reliable only for a few states.

    Examples
    --------
    >>> rnn = RNN(W=[[0, 0], [0.5, 0]], F=[1, 0], b=1.0, C=[1, 0])
    >>> observability_matrix(linearise(rnn, 0.0)).tolist()
    [[1.0, 0.0], [0.0, 0.0]]
    """
    A, _, C = checks.instance("system", system, Linearisation, "from linearise(rnn, x)")
    return krylov(A.T, C.T, np.ones(len(A)), oldest_first=False).T


def _step_at(rnn: RNN, level: ArrayLike) -> WeightStep:
    """Return the step for deviations from a constant input, which acts as a bias."""
    level = np.atleast_1d(checks.real_array("level", level, ("entry", "column")))
    level = checks.vector("level", level, checked_rnn("rnn", rnn).F.shape[1])
    return WeightStep(rnn.W, rnn.F, rnn.activation, np.ones(1), rnn.F @ level + rnn.b)
