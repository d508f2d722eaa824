"""The final state as a function of the whole window, and its derivative."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from esnlib.networks.network import Network, checked
from esnlib.numerics import checks
from esnlib.numerics.checks import Array

_BATCH_ENTRIES = 2**16  # of the derivatives that are held at once, to stay in cache
_MAX_WORK = 2e11  # multiplications for one Jacobian: about ten seconds


def jacobian(net: Network, signal: ArrayLike, *, start: int = 0) -> Array:
    r"""Return the derivative of the final state with respect to ``signal.ravel()``.

    With :math:`W_n` and :math:`Z_n` the derivatives of step :math:`n` by the state and
    by the input row,

    .. math:: \frac{\partial x[N]}{\partial s[n]} = W_N W_{N-1} \cdots W_{n+1} Z_n .

    For a linear network this is `Network.matrix`.

    Parameters
    ----------
    net : Network
        Any network. A step that came without derivatives is differentiated numerically.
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
    """A network run from zero for a window of ``shape``, and its observed nodes."""

    def __init__(self, net: Network, steps: int, start: int, observed: Any = None):
        self._net, self._start, self._signs = net, start, net.signs(steps, start)
        try:
            self._read = np.arange(net.nodes)[... if observed is None else observed]
        except (IndexError, TypeError) as error:
            raise ValueError(f"observed must index net's nodes: {error}") from None
        self.nodes = checks.integer("the number of observed nodes", self._read.size)
        self._read, self.shape = self._read.ravel(), (len(self._signs), net.channels)
        unknowns = self.shape[0] * net.channels
        checks.fits_dense("the Jacobian", net.nodes, unknowns, "use a smaller window")
        work = self.shape[0] * net.nodes**2 * min(net.nodes, unknowns / 2)
        what = "the Jacobian would take {} multiplications"
        checks.at_most(what, work, _MAX_WORK, "use fewer nodes or steps")

    def state(self, signal: Array) -> Array:
        """Return the final state."""
        return self._net.final_state(signal, start=self._start)[self._read]

    def states(self, signals: Array) -> Array:
        """Return, as rows, the final state for each of a stack of signals."""
        return self._net._current_step.final_states(signals, self._signs)[:, self._read]

    def jacobian(self, signal: Array) -> Array:
        """Return the derivative, which has overflowed if the network is chaotic."""
        (steps, channels), nodes = self.shape, self._net.nodes
        after = self._net.run(signal, start=self._start)
        before = np.vstack([np.zeros(nodes), after[:-1]])
        rows = signal * self._signs[:, None]
        J = np.zeros((nodes, steps, channels))
        flat = J.reshape(nodes, -1)
        with np.errstate(over="ignore", invalid="ignore"):
            if steps * channels < 2 * nodes:  # carry the few columns forwards
                for n, (W, Z) in enumerate(self._derivatives(before, rows)):
                    flat[:, : n * channels], J[:, n] = W @ flat[:, : n * channels], Z
            else:  # or one square product backwards
                product = np.eye(nodes)
                for n, (W, Z) in enumerate(self._derivatives(before[::-1], rows[::-1])):
                    J[:, -1 - n], product = product @ Z, product @ W
                    if np.abs(product).max() < 1e-100:  # spares slow subnormal numbers
                        break
        J *= self._signs[:, None]
        return flat[self._read]

    def _derivatives(self, states: Array, rows: Array) -> Iterator[tuple[Array, Array]]:
        """Yield each step's derivatives by the state and by the input row."""
        nodes = states.shape[1]
        batch = max(_BATCH_ENTRIES // (nodes * (nodes + rows.shape[1])), 1)
        for n in range(0, len(rows), batch):
            both = self._net.derivatives(states[n : n + batch], rows[n : n + batch])
            yield from zip(*both, strict=True)
