"""A network is a step function. Running it and differentiating it follow from that."""

import copy
from collections.abc import Mapping
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from esnlib.networks import importers
from esnlib.networks.measurement import (
    MatrixMeasurement,
    Measurement,
    ModalMeasurement,
    RecurrentMeasurement,
)
from esnlib.networks.step import Derivatives, Function, Step
from esnlib.numerics import checks, operators, spectra
from esnlib.numerics.checks import Array, Seed

MAX_NODES = 100_000
_MAX_VALUES = 2**25


class Network:
    r"""A recurrent network, given by any step function :math:`F`.

    .. math:: x[n] = F(x[n-1], s[n]), \qquad x[0] = 0

    A network never changes and keeps no state between calls. Every decoder takes one
    whose step is linear, and :func:`~esnlib.recover_nonlinear` takes any.

    Parameters
    ----------
    step : callable
        ``step(states, rows)`` takes arrays of shapes ``(batch, nodes)`` and
        ``(batch, channels)``, and returns the next states.
    nodes, channels : int
        The sizes :math:`M` of a state and :math:`L` of an input row.
    derivatives : callable, optional
        ``derivatives(states, rows)`` returns what the method `derivatives` does.
        Without it, the step is differentiated numerically.

    Examples
    --------
    >>> import esnlib as esn
    >>> net = esn.Network(lambda x, s: x * s + 1, nodes=1, channels=1)
    >>> net.run([5.0, 2.0, -1.0]).ravel(), net.is_linear
    (array([ 1.,  3., -2.]), False)
    >>> net.final_state([5.0, 2.0, -1.0])
    array([-2.])
    """

    _sign_keys: tuple[int, ...] = ()

    def __init__(
        self,
        step: Function,
        nodes: int,
        channels: int,
        derivatives: Derivatives | None = None,
    ) -> None:
        self._nodes = checks.integer("nodes", nodes, high=MAX_NODES)
        self._channels = checks.integer("channels", channels)
        self._step, self._derivatives = step, derivatives
        _check_step(step, derivatives, self._nodes, self._channels)

    @staticmethod
    def from_torch(module: Any, nonlinearity: str | None = None) -> "Network":
        """Copy a PyTorch recurrent network, to run in NumPy with exact derivatives.

        The state is each layer's ``h`` and then, for an LSTM, each layer's ``c``. It
        starts at zero, and dropout is off. See :ref:`ch-gated`.

        Parameters
        ----------
        module : torch.nn.Module or mapping
            An ``nn.RNN``, ``nn.GRU`` or ``nn.LSTM``, one of their cells, or the
            ``state_dict`` of one, as tensors or arrays. Not bidirectional or projected.
        nonlinearity : {"tanh", "relu"}, optional
            For the ``state_dict`` of an RNN, which does not record it; tanh by default.

        Examples
        --------
        >>> import esnlib as esn
        >>> weights = {"weight_ih": [[1.0], [2.0], [3.0]], "weight_hh": [[0.5]] * 3}
        >>> esn.Network.from_torch(weights)  # three gates: a GRU
        <Network: 1 nodes, 1 channel, nonlinear>
        """
        return Network(*importers.torch_arguments(module, nonlinearity))

    def __repr__(self) -> str:
        channels = f"{self.channels} channel{'s' * (self.channels > 1)}"
        words = self._current_step.description() + ["scrambled"] * bool(self._sign_keys)
        name = type(self).__name__
        return f"<{name}: {self.nodes} nodes, {channels}, {', '.join(words)}>"

    @property
    def nodes(self) -> int:
        """The number of nodes, :math:`M`."""
        return self._nodes

    @property
    def channels(self) -> int:
        """The number of input channels, :math:`L`."""
        return self._channels

    @property
    def step(self) -> Function:
        """The step function."""
        return self._step

    @property
    def _current_step(self) -> Step:
        return Step(self.step, self.nodes, self.channels, self._derivatives)

    def advance(self, states: Array, rows: Array) -> Array:
        """Return the next states, given a batch of ``states`` and input ``rows``."""
        return self._current_step.advance(states, rows)

    def derivatives(self, states: Array, rows: Array) -> tuple[Array, Array]:
        """Return the derivatives of `advance` by the states and by the rows.

        Their shapes are ``(batch, nodes, nodes)`` and ``(batch, nodes, channels)``.
        """
        return self._current_step.derivatives(states, rows)

    def run(
        self,
        signal: ArrayLike,
        initial_state: ArrayLike | None = None,
        step_noise: float = 0.0,
        seed: Seed = None,
        *,
        start: int = 0,
    ) -> Array:
        """Return the state after each row of ``signal``, in shape ``(time, nodes)``.

        Parameters
        ----------
        signal : array_like of shape (time, channels)
            The input, oldest row first; a 1-D array is one channel.
        initial_state : array_like of shape (nodes,), optional
            The state before the first row; zero by default.
        step_noise : float
            The standard deviation of Gaussian noise that is added at each step: to each
            node's drive in a `Reservoir`, and otherwise to each channel.
        seed : int or numpy.random.Generator, optional
            For that noise.
        start : int
            The index in the stream of the first row, which fixes the signs.
        """
        rows = checks.signal("signal", signal, self.channels)
        checks.fits_dense("the states", len(rows), self.nodes, "use final_state")
        first: Array | float = 0.0
        if initial_state is not None:
            first = checks.vector("initial_state", initial_state, self.nodes)
        size = checks.number("step_noise", step_noise)
        rng = checks.named_rng(seed, "step noise")

        def disturb(drives: Array) -> Array:
            return drives + size * rng.standard_normal(drives.shape) if size else drives

        rows = rows * self.signs(len(rows), start)[:, None]
        with np.errstate(over="ignore", invalid="ignore"):
            batches = self._current_step.trajectory(rows[:, None], first, disturb)
            states = np.fromiter(
                (b[0] for b in batches), (float, (self.nodes,)), len(rows)
            )
        checks.no_overflow(states[-1], len(rows))
        return states

    def final_state(self, signal: ArrayLike, *, start: int = 0) -> Array:
        r"""Return the last row of ``run(signal, start=start)``, without the others.

        For a linear `Reservoir` this is :math:`\sum_{n=1}^N W^{N-n} Z s[n]`.
        """
        rows = checks.signal("signal", signal, self.channels)
        signs = self.signs(len(rows), start)
        with np.errstate(over="ignore", invalid="ignore"):
            [state] = self._current_step.final_states(rows[None], signs)
        checks.no_overflow(state, len(rows))
        return state

    def scrambled(self, seed: Seed = 0) -> Self:
        r"""Return this network with each input row multiplied by a random sign.

        Row :math:`n` of the stream enters as :math:`b[n] s[n]`, with
        :math:`b[n] = \pm 1` fixed by ``seed`` and :math:`n` alone. This spreads a
        smooth signal over all frequencies. Recovery undoes the signs.
        """
        net = copy.copy(self)
        key = int(checks.named_rng(seed, "signs").integers(2**63))
        net._sign_keys = (*self._sign_keys, key)
        return net

    def signs(self, steps: int, start: int = 0) -> Array:
        """Return the signs of ``steps`` rows from ``start``; 1 unless `scrambled`."""
        steps = checks.integer("steps", steps, high=_MAX_VALUES // self.channels)
        start = checks.integer("start", start, low=0)
        signs = np.ones(steps)
        for key in self._sign_keys:
            bits = np.random.PCG64(key).advance(start).random_raw(steps)
            signs[bits >= 2**63] *= -1
        return signs

    @property
    def is_linear(self) -> bool:
        """Whether the state is a linear function of the input, plus a constant."""
        return self._current_step.is_linear()

    def measurement(self, steps: int, *, start: int = 0) -> Measurement:
        """Return ``operator(steps, start=start)``, with all else that decoders use.

        Its members are listed in :ref:`sec-own-decoders`.
        """
        W, Z = checked(self, linear=True)._current_step.modal_weights
        signs = self.signs(steps, start)
        offset: Array | float = 0.0
        if self.advance(np.zeros((1, self.nodes)), np.zeros((1, self.channels))).any():
            offset = self.final_state(np.zeros((steps, self.channels)))
        if isinstance(W, spectra.Modes):
            return ModalMeasurement(W, Z, signs, offset)
        return RecurrentMeasurement(W, Z, signs, offset)

    def operator(self, steps: int, *, start: int = 0) -> LinearOperator:
        """Return the map :math:`A` from ``signal.ravel()`` to the final state.

        It is a SciPy ``LinearOperator`` of shape ``(nodes, steps * channels)``, with
        ``start`` as in `run`. What a bias adds to the state is no part of :math:`A`.
        """
        operator = self.measurement(steps, start=start).operator()
        return operators.ToScipy(operator, self.nodes)

    def matrix(self, steps: int, *, start: int = 0) -> Array:
        r"""Return ``operator(steps, start=start)`` as :math:`[W^{N-1}Z, \dots, Z]`."""
        W, Z = checked(self, linear=True)._current_step.linear_weights()
        signs = self.signs(steps, start)
        checks.fits_dense("A", self.nodes, len(signs) * self.channels, "use operator")
        return operators.krylov(W, Z, signs)


NetworkLike: TypeAlias = Network | LinearOperator | ArrayLike


def _check_step(
    step: Function, derivatives: Derivatives | None, nodes: int, channels: int
) -> None:
    """Refuse a step that cannot take a batch, and derivatives that are not its own."""
    rng, width = np.random.default_rng(0), 1e-6
    point, move = rng.uniform(0, 0.5, (2, nodes + channels))
    points = point + np.array([[0], [width], [-width], [0.5]]) * move
    states, rows = np.hsplit(points, [nodes])
    expected = (
        f"({len(points)}, {nodes}) for states of that shape and rows {rows.shape}"
    )
    try:
        after = np.asarray(step(states.copy(), rows.copy()))
        alone = np.asarray(step(states[:1].copy(), rows[:1].copy()))
    except (TypeError, ValueError) as error:
        raise ValueError(f"step must return {expected}, but: {error}") from error
    if after.shape != states.shape:
        raise ValueError(f"step returned shape {after.shape}; expected {expected}")
    if not np.allclose(after[:1], alone, atol=1e-5 * abs(after).max(), equal_nan=True):
        raise ValueError("step is random, or mixes the members of a batch (axis 0)")
    if derivatives is not None:
        if len(found := list(derivatives(states[:1], rows[:1]))) != 2:
            raise ValueError("derivatives must return a pair: by states, and by rows")
        W, Z = map(np.asarray, found)
        checks.shaped("derivatives(states, rows)[0]", W, (1, nodes, nodes))
        checks.shaped("derivatives(states, rows)[1]", Z, (1, nodes, channels))
        slope = (after[1] - after[2]) / (2 * width)
        if abs(np.dstack([W, Z])[0] @ move - slope).max() > 1e-3 * abs(slope).max():
            raise ValueError("derivatives disagree with finite differences of step")


def checked(net: Any, *, linear: bool = False, also: str = "") -> Any:
    """Return ``net`` if it is a network. ``also`` names what else the caller takes."""
    if not isinstance(net, Network):
        kind = f"{type(net).__module__.partition('.')[0]}.{type(net).__name__}"
        maker = ".from_reservoirpy(node)" if hasattr(net, "Win") else "(W, Z)"
        maker = f"Reservoir{maker}"
        if hasattr(net, "state_dict") or isinstance(net, Mapping):
            maker = "Network.from_torch(module)"
        raise ValueError(
            f"net must be a Reservoir of esnlib{also}, got "
            f"{kind.removeprefix('builtins.')}; make one with esnlib.{maker}, "
            "or give its step to esnlib.Network"
        )
    if linear and not net.is_linear:
        raise ValueError(
            f"net is {net!r}, whose state is not a linear function of the input, which "
            "is needed here; use recover_nonlinear"
            + ", or net.linearised()"
            * hasattr(net, "linearised")
        )
    return net


def as_measurement(net: NetworkLike, steps: int, start: int = 0) -> Measurement:
    """Return the map from a window to the state, however the network was given."""
    if (
        isinstance(net, np.ndarray | list)
        or sparse.issparse(net)
        or hasattr(net, "matvec")
        or hasattr(net, "detach")
    ):
        checks.integer("start", start, low=0)
        return MatrixMeasurement(net, checks.integer("steps", steps))
    also = ", an array or a LinearOperator"
    return checked(net, also=also).measurement(steps, start=start)


def final_state(net: NetworkLike, signal: Array, start: int = 0) -> Array:
    """Return the state that a network, a matrix or an operator makes of a signal."""
    if isinstance(net, Network):
        return net.final_state(signal, start=start)
    measurement = as_measurement(net, len(signal))
    signal = checks.signal("signal", signal, measurement.shape[1])
    return measurement.operator().forward(signal)
