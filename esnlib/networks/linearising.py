"""The fixed point of a step function, and its derivatives."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from esnlib.numerics import checks
from esnlib.numerics.checks import Array
from esnlib.numerics.spectra import Modes

Function: TypeAlias = Callable[[Array, Array], Array]
Derivatives: TypeAlias = Callable[[Array, Array], tuple[Array, Array]]

_MAX_SETTLING_STEPS = 50_000


def folded(W: Any, Z: Any, leak: Array, slopes: Array | float) -> tuple[Any, Any]:
    """Return ``(1 - leak) I + leak slopes W`` and ``leak slopes Z``."""
    gain = leak * slopes
    keep, scale = sparse.diags_array(1 - leak), sparse.diags_array(gain)
    if isinstance(W, Modes):
        if np.ptp(leak) == np.ptp(gain) == 0:
            return W.with_values(1 - leak[0] + gain[0] * W.values), gain[0] * Z
        checks.fits_dense("W", W.size, W.size, "give all nodes the same leak")
        W = W @ np.eye(W.size)
    return keep + scale @ W, scale @ Z


def fixed_point(update: Callable[[Array], Array], state: Array) -> Array:
    """Apply ``update`` until the state no longer moves, or stays in its last digits."""
    smallest, improved_at = np.inf, 0
    with np.errstate(over="ignore", invalid="ignore"):
        for n in range(_MAX_SETTLING_STEPS):
            state, last = update(state), state
            if not np.isfinite(move := np.abs(state - last).max()):
                raise ValueError("the network does not settle: its state overflows")
            if move < smallest:
                smallest, improved_at = move, n
            # Rounded moves can tie for a while before they fall again.
            if not move or (n > 1.1 * improved_at and move <= 1e-13 * abs(state).max()):
                return state
    raise ValueError(
        f"the network has not settled after {_MAX_SETTLING_STEPS:,} steps of constant "
        "input; its state may oscillate, grow or converge too slowly"
    )


def differences(
    step: Function, states: Array, rows: Array, width: float = 1e-5
) -> tuple[Array, Array]:
    """Return `Network.derivatives` by central differences, one batch for each point."""
    nodes, points = states.shape[1], np.hstack([states, rows])
    moves = width * np.eye(points.shape[1])
    slopes = np.empty((len(points), nodes, len(moves)))
    for slope, point in zip(slopes, points, strict=True):
        up, down = (
            step(p[:, :nodes], p[:, nodes:]) for p in (point + moves, point - moves)
        )
        np.divide((up - down).T, 2 * width, slope)
    return slopes[..., :nodes], slopes[..., nodes:]


def check_step(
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
