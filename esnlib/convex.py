"""What the convex decoders share: from a request and a norm to a certified answer."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from tqdm import tqdm

from esnlib import faint
from esnlib.numerics import bases, checks, operators, reference
from esnlib.numerics.checks import Array
from esnlib.numerics.norms import L1, Norm, Sum
from esnlib.numerics.program import SLACK, Program, Solution
from esnlib.numerics.solver import ConvergenceWarning, solve
from esnlib.recovery import MAX_ITER, Network, Recovery, Request

# Rescaling moves unevenness from the columns to the weights. Past this ratio of the
# weights, it slows the solver more than it helps.
_WEIGHT_RANGE = 10


def recover_convex(
    net: Network,
    state: ArrayLike,
    steps: int,
    norm: Norm,
    noise: float = 0.0,
    *,
    start: int = 0,
    tol: float = 1e-4,
    max_iter: int = MAX_ITER,
    solver: str = "auto",
    warm_start: Recovery | None = None,
    progress: bool = False,
) -> Recovery:
    r"""Recover an input that is small in a norm of your own; see :ref:`ref-own`.

    .. math:: \min_S \|S\| \quad \text{subject to} \quad \|x - A(S)\|_2 \le \varepsilon

    Parameters
    ----------
    norm : object
        For arrays of shape ``(steps, channels)``, it has the methods ``value(x)``,
        ``dual(g)`` for the dual norm, and ``shrink(v, t)`` for the minimiser of
        ``t * value(x) + |x - v|**2 / 2``. For ``solver="cvxpy"`` it also has
        ``cvxpy(x)``, which states the norm of a cvxpy variable.
    net, state, steps, noise, start, tol, max_iter, solver, warm_start, progress
        As in :func:`~esnlib.recover_sparse`.

    Returns
    -------
    Recovery

    Examples
    --------
    >>> import numpy as np
    >>> import esnlib as esn
    >>> class Euclidean:
    ...     value = dual = staticmethod(np.linalg.norm)
    ...     def shrink(self, v, t):
    ...         return v * max(1 - t / np.linalg.norm(v), 0)
    >>> esn.recover_convex([[1.0, 2.0]], [5.0], 2, Euclidean()).signal.round(3)
    array([[1.],
           [2.]])
    """
    for name in ("value", "dual", "shrink"):
        if not callable(getattr(norm, name, None)):
            raise ValueError(f"norm has no method {name}; expected value, dual, shrink")
    request = Request.checked(net, state, steps, noise, start=start)
    method = Solver(request, tol, max_iter, solver, warm_start, progress)
    solution = method.minimise(norm, warm_start.signal if warm_start else None)
    return Recovery(**outcome(solution, solution.x))


def outcome(solution: Solution, signal: Array) -> dict[str, Any]:
    """Return the fields of a `Recovery` for a solution."""
    return {
        "signal": np.ascontiguousarray(signal),
        "converged": solution.converged,
        "residual": solution.residual,
        "gap": solution.gap,
        "dual": solution.y,
        "iterations": solution.iterations,
    }


@dataclass(frozen=True)
class Solver:
    """A request with the settings of its solve, checked."""

    request: Request
    tol: float
    max_iter: int
    solver: str
    warm_start: Recovery | None
    progress: bool

    def __post_init__(self) -> None:
        checks.number("tol", self.tol, high=1.0, above=True)
        checks.integer("max_iter", self.max_iter)
        checks.choice("solver", self.solver, ("auto", "cvxpy"))
        warm, sizes = self.warm_start, (self.request.shape, len(self.request.state))
        if warm is not None and not (
            isinstance(warm, Recovery) and (warm.signal.shape, len(warm.dual)) == sizes
        ):
            raise ValueError(
                f"warm_start must be a Recovery of shape {sizes[0]} from {sizes[1]} "
                f"nodes, got {warm!r:.100}"
            )

    def minimise(
        self, norm: Norm, guess: Array | None, basis: bases.Basis | None = None
    ) -> Solution:
        """Solve in units where the state has length 1; answer in the caller's.

        The unknown is the window's coefficients in ``basis``, or for a `Sum` of norms
        a stack of parts that add up to them. ``guess`` is the warm start's.
        """
        request, basis = self.request, basis or bases.Canonical()
        parts = (len(norm.parts),) if isinstance(norm, Sum) else ()
        if self.solver == "cvxpy":
            reference.check(len(request.state), parts + request.shape, norm)
        size = float(linalg.norm(request.state))
        # Zero has the least norm of all, so it is the answer whenever it fits.
        if size * (1 - SLACK * self.tol) <= request.noise:
            nothing = np.zeros(parts + request.shape), np.zeros_like(request.state)
            return Solution(*nothing, size, 0.0, True, 0)
        operator = request.measurement.operator(basis)
        program = Program(
            operator, norm, request.state / size, request.noise / size, self.tol
        )
        warm = None
        if guess is not None and self.warm_start is not None:
            warm = guess / size, self.warm_start.dual
        if (amplified := faint.amplify(request, program, basis)) is not None:
            unit = self._solve(amplified.program, warm and amplified.carry(*warm))
            unit = amplified.restore(unit)
        elif isinstance(norm, L1):
            unit = self._solve_weighted(program, norm, warm)
        else:
            unit = self._solve(program, warm)
        solution = replace(unit, x=unit.x * size, residual=unit.residual * size)
        if not solution.converged:
            message = self._advice(solution, program.feasible(unit.residual))
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return solution

    def _solve_weighted(
        self, program: Program, norm: L1, warm: tuple[Array, Array] | None
    ) -> Solution:
        # A fading network has columns of very different lengths. Solving for the
        # coefficients times those lengths leaves the program as it is, and is faster.
        operator = program.operator
        lengths: Array | float = 1.0
        if not self.request.measurement.keeps_lengths:
            lengths = operators.column_lengths(operator, len(program.state))
            floor = norm.weights * np.max(lengths / norm.weights) / _WEIGHT_RANGE
            lengths = np.maximum(lengths, floor)
            operator = operators.rescaled(operator, 1 / lengths)
        weights = norm.weights / lengths
        least = float(np.min(weights))
        norm = L1(np.minimum(weights / least, 1e30) if np.ndim(weights) else 1.0)
        solution = self._solve(
            replace(program, operator=operator, norm=norm),
            warm and (warm[0] * lengths, warm[1] / least),
        )
        return replace(solution, x=solution.x / lengths, y=solution.y * least)

    def _solve(self, program: Program, warm: tuple[Array, Array] | None) -> Solution:
        if isinstance(program.norm, Sum):
            summed = operators.of_sum(program.operator, len(program.norm.parts))
            program = replace(program, operator=summed)
        if self.solver == "cvxpy":
            return reference.solve(program, self.max_iter)
        if not self.progress:
            return solve(program, self.max_iter, warm)
        with tqdm(unit=" iterations", delay=2, leave=False) as bar:
            return solve(program, self.max_iter, warm, bar.update)

    def _advice(self, solution: Solution, feasible: bool) -> str:
        remedies = []
        if solution.iterations >= self.max_iter:
            remedies.append(f"raise max_iter (now {self.max_iter})")
        remedies.append(f"loosen tol (now {self.tol:g})")
        if not feasible:
            remedies.append(
                "raise noise, if the state holds rounding, noise or input older than "
                "the window"
            )
        return (
            f"no certified answer after {solution.iterations} iterations: the gap is "
            f"{solution.gap:.1e}, and the residual {solution.residual:.3g} against "
            f"noise={self.request.noise:g}; {', or '.join(remedies)}"
        )
