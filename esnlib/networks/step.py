"""Steps, and the one recurrence that runs them.

A `Step` knows only its function, and is differentiated numerically. A `WeightStep` is
given by weight matrices and brings exact formulas. The formulas belong to the step and
not to the network, so they go with it when it is replaced.
"""

from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import accumulate, islice
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from esnlib.networks.activations import ACTIVATIONS
from esnlib.numerics import bases, checks, operators, spectra
from esnlib.numerics.checks import Array

Function: TypeAlias = Callable[[Array, Array], Array]
Derivatives: TypeAlias = Callable[[Array, Array], tuple[Array, Array]]

_BATCH_ENTRIES = 2**20
_MAX_SETTLING_STEPS = 50_000


class Step:
    """``function(states, rows)``, with all that can be learned from calling it."""

    plain = False  # whether it is known to be just ``W @ state + Z @ row``

    def __init__(
        self, function: Any, nodes: int, channels: int, derivatives: Any = None
    ) -> None:
        self._function, self._derivatives = function, derivatives
        self.nodes, self.channels = nodes, channels

    # A step has two halves, since the first can be done for many rows at once.
    def drives(self, rows: Array) -> Array:
        return rows

    def update(self, states: Array, drives: Array) -> Array:
        return np.array(self._function(states.copy(), drives.copy()), float)

    def advance(self, states: Array, rows: Array) -> Array:
        return self.update(states, self.drives(rows))

    def trajectory(
        self,
        rows: Array,
        initial_state: Array | float = 0.0,
        disturb: Callable[[Array], Array] = lambda drives: drives,
    ) -> Iterator[Array]:
        """Yield the states after each of ``(time, batch, channels)`` rows.

        ``disturb`` may add noise to the drives.
        """
        steps, batch, channels = rows.shape
        block = max(_BATCH_ENTRIES // (batch * self.nodes), 1)
        blocks = (
            rows[n : n + block].reshape(-1, channels) for n in range(0, steps, block)
        )
        drives = (disturb(self.drives(some)) for some in blocks)
        each = (drive for d in drives for drive in d.reshape(-1, batch, d.shape[1]))
        states = np.zeros((batch, self.nodes)) + initial_state
        return islice(accumulate(each, self.update, initial=states), 1, None)

    def final_states(self, signals: Array, signs: Array) -> Array:
        """Return the last state for each of ``(batch, time, channels)`` signals."""
        rows = signals.swapaxes(0, 1) * signs[:, None, None]
        return deque(self.trajectory(rows), maxlen=1).pop()

    def derivatives(self, states: Array, rows: Array) -> tuple[Array, Array]:
        return (self._derivatives or self._differences)(states, rows)

    def _differences(
        self, states: Array, rows: Array, width: float = 1e-5
    ) -> tuple[Array, Array]:
        """Return `derivatives` by central differences, one batch for each point."""
        nodes, points = self.nodes, np.hstack([states, rows])
        moves = width * np.eye(points.shape[1])
        slopes = np.empty((len(points), nodes, len(moves)))
        for slope, point in zip(slopes, points, strict=True):
            up, down = (self._at(p) for p in (point + moves, point - moves))
            np.divide((up - down).T, 2 * width, slope)
        return slopes[..., :nodes], slopes[..., nodes:]

    def _at(self, points: Array) -> Array:
        return self.advance(points[:, : self.nodes], points[:, self.nodes :])

    def is_linear(self) -> bool:
        """Tell whether midpoints go to midpoints, at sizes small and large."""
        rng, sizes = np.random.default_rng(0), np.array([[1e-3], [1.0], [1e3], [1e6]])
        a, b = sizes * rng.standard_normal((2, len(sizes), self.nodes + self.channels))
        with np.errstate(all="ignore"):
            middle, one, other = map(self._at, ((a + b) / 2, a, b))
            bend = np.abs(2 * middle - one - other).max(axis=1)
        return bool(np.all(bend <= 1e-10 * np.abs(one).max(axis=1)))

    def description(self) -> list[str]:
        return ["linear" if self.is_linear() else "nonlinear"]

    def resting_point(self) -> tuple[Array, Array]:
        """Return the state at which zero input leaves the network, and that input."""
        state, silence = np.zeros((1, self.nodes)), np.zeros((1, self.channels))
        if self.is_linear():  # any state will do to linearise about
            return state, silence
        smallest, improved_at = np.inf, 0
        with np.errstate(over="ignore", invalid="ignore"):
            for n in range(_MAX_SETTLING_STEPS):
                state, last = self.advance(state, silence), state
                if not np.isfinite(move := np.abs(state - last).max()):
                    raise ValueError("the network does not settle: its state overflows")
                if move < smallest:
                    smallest, improved_at = move, n
                # Rounded moves can tie for a while before they fall again.
                stalled = n > 1.1 * improved_at and move <= 1e-13 * abs(state).max()
                if not move or stalled:
                    return state, silence
        raise ValueError(
            f"the network has not settled after {_MAX_SETTLING_STEPS:,} steps of "
            "constant input; its state may oscillate, grow or converge too slowly"
        )

    def linear_weights(self) -> tuple[Any, Array]:
        """Return ``W`` and ``Z`` of the linear network that small inputs meet."""
        checks.fits_dense("W", self.nodes, self.nodes, "pass a LinearOperator instead")
        if self.is_linear():  # unit differences are exact
            [W], [Z] = self._differences(*self.resting_point(), width=1.0)
        else:
            [W], [Z] = self.derivatives(*self.resting_point())
        return W, Z

    @cached_property
    def modal_weights(self) -> tuple[Any, Array]:
        """`linear_weights`, with a normal ``W`` given by its modes."""
        W, Z = self.linear_weights()
        return spectra.normal_modes(W) or W, Z


class DrivenStep(Step):
    """``function(state, Z @ row)``, which takes one state at a time."""

    def __init__(self, function: Any, Z: Array) -> None:
        super().__init__(function, *Z.shape)
        self.Z = Z

    def drives(self, rows: Array) -> Array:
        return rows @ self.Z.T

    def update(self, states: Array, drives: Array) -> Array:
        return np.array(list(map(self._function, states.copy(), drives)))

    def description(self) -> list[str]:
        return [*super().description(), "own step"]


class WeightStep(DrivenStep):
    """``(1 - leak) x + leak f(W x + drive + bias)``, called with ``(x, drive)``."""

    def __init__(self, W: Any, Z: Array, activation: str, leak: Array, bias: Array):
        super().__init__(None, Z)
        self.W, self.activation, self.leak, self.bias = W, activation, leak, bias
        self._leaks, self._biased = bool(leak.min() < 1), bool(bias.any())
        self.plain = activation == "linear" and not (self._leaks or self._biased)

    def __call__(self, state: Array, drive: Array) -> Array:
        total = self.W @ state + drive
        if self._biased:
            total = (total.T + self.bias).T
        update = ACTIVATIONS[self.activation].function(total)
        return state + (self.leak * (update - state).T).T if self._leaks else update

    def update(self, states: Array, drives: Array) -> Array:
        return self(states.T, drives.T).T

    def final_states(self, signals: Array, signs: Array) -> Array:
        if not (self.plain and isinstance(self.W, spectra.Modes)):
            return super().final_states(signals, signs)
        states = np.zeros((len(signals), self.nodes))
        # A few channels at a time, since an operator copies their weights.
        batch = max(operators.MAX_COPIED_ENTRIES // self.nodes, 1)
        for first in range(0, self.channels, batch):
            Z, some = (a[..., first : first + batch] for a in (self.Z, signals))
            operator = operators.modal(self.W, Z, signs, bases.Canonical())
            states += [operator.forward(signal) for signal in some]
        return states

    def derivatives(self, states: Array, rows: Array) -> tuple[Array, Array]:
        W = self.dense()
        total = states @ W.T + self.drives(rows) + self.bias
        gains = (self.leak * ACTIVATIONS[self.activation].slope(total))[:, :, None]
        W = gains * W
        np.einsum("bii->bi", W)[:] += 1 - self.leak
        return W, gains * self.Z

    def dense(self) -> Array:
        checks.fits_dense("W", self.nodes, self.nodes, "final_state does not need it")
        if isinstance(self.W, spectra.Modes):
            return self.W @ np.eye(self.nodes)
        return self.W if isinstance(self.W, np.ndarray) else self.W.toarray()

    def is_linear(self) -> bool:
        return self.activation == "linear"

    def description(self) -> list[str]:
        return [self.activation] + ["leaky"] * self._leaks + ["biased"] * self._biased

    def linear_weights(self) -> tuple[Any, Array]:
        if self.plain:
            return self.W, self.Z
        total = self.W @ self.resting_point()[0][0] + self.bias
        slopes = ACTIVATIONS[self.activation].slope(total)
        return folded(self.W, self.Z, self.leak, slopes)


def folded(W: Any, Z: Any, leak: Array, slopes: Array | float) -> tuple[Any, Any]:
    """Return ``(1 - leak) I + leak slopes W`` and ``leak slopes Z``."""
    gain = leak * slopes
    keep, scale = sparse.diags_array(1 - leak), sparse.diags_array(gain)
    if isinstance(W, spectra.Modes):
        if np.ptp(leak) == np.ptp(gain) == 0:
            return W.with_values(1 - leak[0] + gain[0] * W.values), gain[0] * Z
        checks.fits_dense("W", W.size, W.size, "give all nodes the same leak")
        W = W @ np.eye(W.size)
    return keep + scale @ W, scale @ Z


def as_step(step: Function, Z: Array) -> Step:
    """Return ``step(state, Z @ row)`` as a `Step`, with the formulas that it brings."""
    if isinstance(step, WeightStep) and step.Z is Z:
        return step
    return DrivenStep(step, Z)
