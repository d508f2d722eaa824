"""A matrix-free solver for `Program`: proximal points, each found through its dual.

Adding ``|x - centre|**2 / (2 step)`` to the objective makes the dual smooth and
unconstrained. Its maximiser ``y`` gives ``x = shrink(centre + step A.T y, step)``, and
its gradient is ``state - A x - noise y / |y|``. L-BFGS climbs it until the gradient is
small beside the move ``x - centre``; then ``x`` becomes the centre. The moves die out,
and the added term with them. Since ``y`` is a variable of its own and not a rescaled
residual, it certifies the answer at zero noise and past the transition as well.

An iteration costs one product with ``A`` and one with ``A.T``. The line search needs
neither, because ``A.T y`` is linear in ``y``. Both products are taken in float32, but
of changes only, and summed in float64, so rounding shrinks as the iterates settle.
Vectors of the state's size go straight to BLAS: in a small problem numpy's cost for
each call would exceed the arithmetic.

The constants below were set by counting iterations on problems of many kinds; they
affect the speed alone, since `Program.certify` has the last word.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg.blas import daxpy, ddot

from esnlib.numerics.checks import Array
from esnlib.numerics.operators import Operator
from esnlib.numerics.program import Program, Solution, length

_REMEMBERED_STEPS = 5
# Whitening: when it is tried, the condition number of A A.T that calls for it, and
# the share of the largest eigenvalue below which only rounding is left to amplify.
_MAX_WHITENED_NODES = 2000
_EARLIEST_WHITENING = 300
_ILL_CONDITIONED = 30
_INAUDIBLE = 1e-13
# float32 is used while the length of A.T state is within this factor of 1.
_FLOAT32_RANGE = 1e8
# The first y exceeds the dual constraint by this factor, so that x is not zero.
_FIRST_EXCESS = 1.5
# The proximal step: its first value in natural units, its limit as a multiple of
# that, the factor of one change, and the deepest cut while the noise is fitted.
_FIRST_STEP = 0.15
_LONGEST_STEP = 30
_STEP_CHANGE = 1.5
_DEEPEST_CUT = 0.2
_NOISE_STEPS = 10
# A move is slow or fast by its ratio to the last. After so many slow ones, the
# centre waits for a smaller gradient, as a share of the move.
_SLOW, _FAST = 0.8, 0.6
_PATIENCE = 6
_NEAR_TOP, _NEARER_TOP = 0.3, 0.1
# The step changes when the dual excess over the primal error leaves this range.
_BALANCED = (0.6, 3)
# The line search: the share of the slope that may be left, its growth while the slope
# is positive, its margin inside a bracket, and its counts of attempts.
_SLOPE_LEFT = 0.7
_GROWTH = 3
_MARGIN = 0.1
_INTERPOLATIONS, _ATTEMPTS = 10, 60
_MOST_FAILURES = 3
# A y this long, in natural units, means that no signal comes close to the state.
_UNBOUNDED = 1e13
# An unfinished x is dropped if its residual is above both of these: a multiple of
# the least one seen, and a share of the state.
_FAR_WORSE, _POOR_FIT = 10, 0.05


class ConvergenceWarning(UserWarning):
    """The solver stopped before it could certify its answer.

    Examples
    --------
    >>> import warnings
    >>> import esnlib as esn
    >>> with warnings.catch_warnings(action="ignore", category=esn.ConvergenceWarning):
    ...     net = esn.Reservoir.random(20, seed=0)
    ...     esn.recover_sparse(net, net.Z[:, 0], 50, max_iter=1).converged
    False
    """


class _Curvature:
    """The L-BFGS estimate of the dual's inverse Hessian, times the step."""

    def __init__(self, scale: float) -> None:
        self._scale = scale
        self._pairs: list[tuple[Array, Array, float]] = []
        self._whitener: Array | None = None

    def whiten(self, whitener: Array) -> None:
        """Start again from a matrix in place of a multiple of the identity."""
        self._whitener, self._scale, self._pairs = whitener, 1.0, []

    def _start(self, v: Array) -> Array:
        return v if self._whitener is None else self._whitener @ v

    def size(self, gradient: Array, reach: float) -> float:
        """Return a gradient's length, whitened and times ``reach`` if need be."""
        if self._whitener is None:
            return _size(gradient)
        return reach * abs(ddot(gradient, self._start(gradient))) ** 0.5

    def learn(self, move: Array, change: Array) -> None:
        product = ddot(move, change)
        if product > 0 and (square := ddot(change, self._start(change))) > 0:
            self._pairs = [
                *self._pairs[1 - _REMEMBERED_STEPS :],
                (move, change, 1 / product),
            ]
            self._scale = product / square

    def direction(self, gradient: Array, step: float) -> Array:
        q, n, shares = gradient / step, len(gradient), []
        for move, change, inverse in reversed(self._pairs):
            shares.append(inverse * ddot(move, q))
            q = daxpy(change, q, n, -shares[-1])
        q = self._scale * self._start(q)
        for move, change, inverse in self._pairs:
            q = daxpy(move, q, n, shares.pop() - inverse * ddot(change, q))
        return q


def _size(v: Array) -> float:
    return ddot(v, v) ** 0.5


def _plus(v: Array, t: float, w: Array) -> Array:
    """Return ``v + t w``."""
    return daxpy(w, v.copy(), len(v), t)


def _whitener(operator: Operator, nodes: int, ridge: float) -> Array | None:
    """Return the inverse of ``A A.T + ridge``, unless ``A`` does well without it."""
    gram = np.array([operator.forward(operator.adjoint(e)) for e in np.eye(nodes)])
    values, vectors = np.linalg.eigh(gram)
    if values[-1] + ridge < _ILL_CONDITIONED * (values[0] + ridge):
        return None
    heard = values + ridge > _INAUDIBLE * values[-1]
    return (vectors[:, heard] / (values[heard] + ridge)) @ vectors[:, heard].T


class _Ascent:
    """The iterate: ``y``, its image ``g = A.T y``, and what follows from them."""

    def __init__(self, program: Program, g: Array) -> None:
        self.program, self.norm = program, program.norm
        moderate = 1 / _FLOAT32_RANGE < length(g) < _FLOAT32_RANGE
        self.dtype: type = np.float32 if moderate else np.float64
        size, self._reach = self.norm.dual(g), length(g)
        # For a typical state this is the mean squared length of a column of A.
        self.gain = self._reach**2 * len(program.state) / g.size
        self.step = _FIRST_STEP * size / self.gain
        self._longest_step = _LONGEST_STEP * self.step
        self.curvature = _Curvature(1 / self.gain)
        self.y, self.g = (v * (_FIRST_EXCESS / size) for v in (program.state, g))
        self.x = self.centre = self._centre_g = np.zeros_like(g)
        self._misfit, self._pull, self._slow_moves = program.state, 0.0, 0
        self._closest = (1.0, self.x)
        self._settle(self._primal(self.g))

    def move_to(self, x: Array, y: Array) -> None:
        """Start from another pair."""
        self.x = self.centre = x
        self.y = y
        self.refresh()
        self._centre_g = self.g

    def _primal(self, g: Array) -> Array:
        return self.norm.shrink(self.centre + self.step * g, self.step)

    def _settle(self, x: Array, change: Array | None = None) -> None:
        change = (x - self.x if change is None else change).astype(self.dtype)
        self.x, self._misfit = x, self._misfit - self.program.operator.forward(change)
        self.gradient = _plus(self._misfit, -self.program.noise / _size(self.y), self.y)
        self.residual = _size(self._misfit)
        if self.residual < self._closest[0]:
            self._closest = (self.residual, x)

    def fallback(self) -> Array:
        """Return ``x``, unless an earlier iterate fitted the state far better."""
        least, closest = self._closest
        fits = self.residual < max(_FAR_WORSE * least, _POOR_FIT) < 1
        return self.x if fits else closest

    def refresh(self) -> None:
        """Discard the rounding that has built up in the running sums."""
        self.g = self.program.operator.adjoint(self.y)
        self._misfit = self.program.state - self.program.operator.forward(self.x)
        self._settle(self._primal(self.g))

    def looks_solved(self) -> bool:
        program = self.program
        if not program.feasible(self.residual):
            return False
        bound = program.lower_bound(self.y, self.norm.dual(self.g))
        return program.gap(self.x, bound) <= program.tol

    @property
    def _struggling(self) -> bool:
        """Past the transition the moves die out slowly, and need more care."""
        return self._slow_moves > _PATIENCE

    def _error(self) -> float:
        return self.curvature.size(self.gradient, self._reach)

    def near_top(self) -> bool:
        share = _NEARER_TOP if self._struggling else _NEAR_TOP
        move = length(self.x - self.centre)
        return self._error() <= share * self.gain**0.5 * move

    def recentre(self) -> None:
        """Move the centre to ``x``, and fit the step to how fast the moves die out."""
        move, noise = length(self.x - self.centre), self.program.noise
        pull = move / self.step
        if pull > _SLOW * self._pull > 0:
            # A long step mends the dual constraint, a short one the primal: balance.
            self._slow_moves += 1
            excess, error = self.norm.dual(self.g) - 1, self._error()
            if excess > _BALANCED[1] * error:
                self.step = min(_STEP_CHANGE * self.step, self._longest_step)
            elif excess < _BALANCED[0] * error:
                self.step /= _STEP_CHANGE
        elif pull < _FAST * self._pull and noise > self.program.slack:
            # Once the signal is found only the noise is left to fit, on its own scale.
            balanced = _STEP_CHANGE * move / (length(self.g - self._centre_g) or np.inf)
            floor = _NOISE_STEPS * noise / (length(self.y) * self.gain)
            if not self._struggling:
                self.step = min(
                    self.step, max(balanced, floor, _DEEPEST_CUT * self.step)
                )
        self.centre, self._centre_g, self._pull = self.x, self.g, pull
        self._settle(self._primal(self.g))

    def climb(self) -> bool:
        """Take one L-BFGS step. Return whether the line search found one."""
        direction = self.curvature.direction(self.gradient, self.step)
        image = self.program.operator.adjoint(direction.astype(self.dtype)).astype(
            float
        )
        first = ddot(self.gradient, direction)
        noise, y0 = self.program.noise, self.y
        lean = ddot(y0, direction) / _size(y0)
        t, low, low_slope, high, high_slope = 1.0, 0.0, first, np.inf, 0.0
        for attempt in range(_ATTEMPTS if first > 0 else 0):
            y, g = _plus(y0, t, direction), self.g + (image if t == 1 else t * image)
            x = self._primal(g)
            change = x - self.x
            # The slope as a change from `first`: its own terms would cancel.
            slope = first - float(np.vdot(change, image))
            slope -= noise * (ddot(y, direction) / _size(y) - lean)
            if abs(slope) < _SLOPE_LEFT * first:
                before = self.gradient
                self.y, self.g = y, g
                self._settle(x, change)
                self.curvature.learn(t * self.step * direction, before - self.gradient)
                return True
            if slope > 0:
                low, low_slope = t, slope
            else:
                high, high_slope = t, slope
            if high == np.inf:
                t *= _GROWTH
            elif attempt >= _INTERPOLATIONS:
                # Interpolation creeps when the slope is level up to a kink, then steep.
                t = (low + high) / 2
            else:
                share = low_slope / (low_slope - high_slope)
                t = low + (high - low) * min(max(share, _MARGIN), 1 - _MARGIN)
        return False


def solve(
    program: Program,
    max_iter: int,
    warm: tuple[Array, Array] | None = None,
    tick: Callable[[], object] = lambda: None,
) -> Solution:
    """Iterate until the answer is certified, or ``max_iter`` times.

    ``warm`` is the ``x`` and ``y`` of a program nearby. Each iteration calls ``tick``.
    """
    operator, nodes = program.operator, len(program.state)
    g = operator.adjoint(program.state)
    if not g.any():
        return program.certify(g, program.state, 0)
    ascent = _Ascent(program, g)
    if warm is not None and warm[1].any():
        if (solution := program.certify(*warm, 0)).converged:
            return solution
        ascent.move_to(solution.x, solution.y)
    # Whitening costs about `nodes` iterations, so wait until as many have been spent.
    whiten_at = max(2 * nodes, _EARLIEST_WHITENING) * (nodes <= _MAX_WHITENED_NODES)
    failures = 0
    for iteration in range(1, max_iter + 1):
        tick()
        if ascent.near_top():
            ascent.recentre()
        failures = 0 if ascent.climb() else failures + 1
        if failures > _MOST_FAILURES:
            break
        if failures:
            ascent.dtype = np.float64
            ascent.refresh()
            ascent.recentre()
        if ascent.looks_solved():
            solution = program.certify(ascent.x, ascent.y, iteration)
            if solution.converged:
                return solution
            ascent.refresh()
        if not _size(ascent.y) * ascent.step * ascent.gain < _UNBOUNDED:
            break
        if iteration == whiten_at:
            ridge = program.noise / (length(ascent.y) * ascent.step)
            if (whitener := _whitener(operator, nodes, ridge)) is not None:
                ascent.dtype = np.float64
                ascent.refresh()
                ascent.curvature.whiten(whitener)
    return program.certify(ascent.fallback(), ascent.y, iteration)
