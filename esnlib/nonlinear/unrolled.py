"""The final state as a function of the whole window, and its derivative."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from esnlib import linearising
from esnlib.activations import ACTIVATIONS
from esnlib.measurement import Measurement
from esnlib.numerics import checks
from esnlib.numerics.checks import Array
from esnlib.reservoir import Reservoir, checked

_MAX_WORK = 2e11  # multiplications for one Jacobian: about ten seconds


def jacobian(net: Reservoir, signal: ArrayLike, *, start: int = 0) -> Array:
    r"""Return the derivative of the final state with respect to ``signal.ravel()``.

    With :math:`D_n` the slopes of :math:`f` at step :math:`n`, one step has the
    derivatives :math:`W_n = (1 - a) I + a D_n W` and :math:`Z_n = a D_n Z`, and

    .. math:: \frac{\partial x[N]}{\partial s[n]} = W_N W_{N-1} \cdots W_{n+1} Z_n .

    For a linear network this is `Reservoir.matrix`. A subclass with a ``step`` of its
    own is differentiated numerically, step by step.

    Parameters
    ----------
    net : Reservoir
    signal : array_like of shape (steps, channels)
        The input about which to linearise. The network starts from zero.
    start : int
        The index in the stream of the first row, which fixes the signs.

    Returns
    -------
    ndarray of shape (nodes, steps * channels)

    Notes
    -----
    It takes :math:`N M^2 \min(M, LN/2)` multiplications, and more than
    :math:`2 \times 10^{11}` are refused.

    Examples
    --------
    >>> import esnlib as esn
    >>> net = esn.Reservoir([[0.5]], [[1.0]], "tanh")
    >>> esn.nonlinear.jacobian(net, [0.0, 0.0])
    array([[0.5, 1. ]])
    >>> esn.nonlinear.jacobian(net, [0.0, 3.0]).round(3)  # the 3 muffles both
    array([[0.005, 0.01 ]])
    """
    rows = checks.signal("signal", signal, checked(net).channels)
    J = Unrolled(net, len(rows), start).jacobian(rows)
    if not np.isfinite(J).all():
        raise ValueError(
            f"the derivative overflows within {len(rows)} steps, as net is chaotic or "
            "unstable; expected a shorter signal"
        )
    return J


class Unrolled:
    """A network that starts from zero and runs for a window of ``shape``."""

    def __init__(self, net: Reservoir, steps: int, start: int) -> None:
        self._net, self._start, self._signs = net, start, net.signs(steps, start)
        self.nodes, self.shape = net.nodes, (len(self._signs), net.channels)
        unknowns = self.shape[0] * net.channels
        checks.fits_dense("the Jacobian", net.nodes, unknowns, "use a smaller window")
        work = self.shape[0] * net.nodes**2 * min(net.nodes, unknowns / 2)
        if work > _MAX_WORK:
            raise ValueError(
                f"the Jacobian of {net.nodes:,} nodes over {steps:,} steps would take "
                f"{work:.1e} multiplications, past the limit of {_MAX_WORK:.0e}; use "
                "fewer nodes or steps"
            )
        self._W, self._Z, self._leak, self._bias = net.W, net.Z, net.leak, net.bias
        self._f = ACTIVATIONS[net.activation]
        self._usual = type(net).step is Reservoir.step

    def state(self, signal: Array) -> Array:
        """Return the final state."""
        return self._net.final_state(signal, start=self._start)

    def states(self, signals: Array) -> Array:
        """Return, as rows, the final state for each of a stack of signals."""
        if not self._usual:
            return np.array([self.state(signal) for signal in signals])
        states = np.zeros((len(signals), self.nodes))
        for rows in (signals * self._signs[:, None]).swapaxes(0, 1):
            drives = states @ self._W.T + rows @ self._Z.T + self._bias
            states += self._leak * (self._f.function(drives) - states)
        return states

    def jacobian(self, signal: Array) -> Array:
        """Return the derivative, which has overflowed if the network is chaotic."""
        steps, channels = self.shape
        after = self._net.run(signal, start=self._start)
        before = np.vstack([np.zeros(self.nodes), after[:-1]])
        drives = signal * self._signs[:, None] @ self._Z.T
        J = np.zeros((self.nodes, steps, channels))
        flat = J.reshape(self.nodes, -1)
        with np.errstate(over="ignore", invalid="ignore"):
            slopes = self._slopes(before, drives)
            if steps * channels < 2 * self.nodes:  # carry the few columns forwards
                for n in range(steps):
                    W, J[:, n] = slopes(n)
                    flat[:, : n * channels] = W @ flat[:, : n * channels]
            else:  # or one square product backwards
                product = np.eye(self.nodes)
                for n in reversed(range(steps)):
                    W, Z = slopes(n)
                    J[:, n], product = product @ Z, product @ W
                    if np.abs(product).max() < 1e-100:  # spares slow subnormal numbers
                        break
        J *= self._signs[:, None]
        return flat

    def _slopes(
        self, states: Array, drives: Array
    ) -> Callable[[int], tuple[Array, Array]]:
        """Return a look-up of a step's derivatives by the state and the input row."""
        if not self._usual:
            return lambda n: linearising.differences(
                partial(self._driven_step, drives[n]), states[n], self._Z, affine=False
            )
        total = states @ self._W.T + drives + self._bias
        gains = (self._leak * self._f.slope(total))[:, :, None]
        kept = (1 - self._leak) * np.eye(self.nodes)
        return lambda n: (gains[n] * self._W + kept, gains[n] * self._Z)

    def _driven_step(self, drive: Array, state: Array, extra: Array) -> Array:
        return self._net.step(state, drive + extra)


class Linear:
    """A linear map, in the form of `Unrolled`."""

    def __init__(self, measurement: Measurement) -> None:
        self.nodes, self.shape = measurement.nodes, measurement.shape
        self._A = measurement.matrix()

    def state(self, signal: Array) -> Array:
        return self._A @ signal.ravel()

    def jacobian(self, signal: Array) -> Array:
        return self._A
