"""The same programs, stated for cvxpy: slow, general and independent."""

import math
import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from esnlib.numerics.checks import at_most
from esnlib.numerics.norms import Norm, Nuclear, Sum
from esnlib.numerics.operators import dense
from esnlib.numerics.program import Program, Solution

MAX_ENTRIES = 1_000_000
MAX_CONE_SIZE = 500
# An interior-point method is exact but factors the whole semidefinite cone.
_INTERIOR_POINT_SIZE = 60


def check(nodes: int, shape: tuple[int, ...], norm: Norm) -> None:
    """Refuse a program that cvxpy cannot state, or only in gigabytes or minutes."""
    advice = 'leave out solver="cvxpy": the default solver never forms the matrix'
    if not hasattr(norm, "cvxpy"):
        raise ValueError(f"{type(norm).__name__} has no method cvxpy(x); {advice}")
    entries, cone = nodes * math.prod(shape), _cone_size(shape, norm)
    at_most("cvxpy would need a matrix of {} entries", entries, MAX_ENTRIES, advice)
    at_most("for cvxpy, steps + channels = {}", cone, MAX_CONE_SIZE, advice)


def _cone_size(shape: tuple[int, ...], norm: Norm) -> int:
    """Return the size of the program's semidefinite cone, if it has one."""
    parts = norm.parts if isinstance(norm, Sum) else [norm]
    return sum(shape[-2:]) * any(isinstance(part, Nuclear) for part in parts)


def solve(program: Program, max_iter: int) -> Solution:
    """Solve with cvxpy, and check its answer with the default solver's certificate."""
    import cvxpy as cp

    shape, nodes = program.operator.shape, len(program.state)
    matrix = dense(program.operator, nodes)
    gain = np.linalg.norm(matrix) / np.sqrt(matrix.shape[1]) or 1.0
    norm: Any = program.norm
    unknown = cp.Variable((math.prod(shape[:-1]), shape[-1]))
    misfit = cp.Variable(nodes)
    fit = (matrix / gain) @ cp.vec(unknown, order="C") + misfit == program.state
    bound = cp.norm(misfit) <= program.noise if program.noise else misfit == 0
    problem = cp.Problem(cp.Minimize(norm.cvxpy(unknown)), [fit, bound])
    options: dict[str, Any] = {"solver": "CLARABEL", "max_iter": max_iter}
    if _cone_size(shape, program.norm) > _INTERIOR_POINT_SIZE:
        options = {"solver": "SCS", "max_iters": max_iter, "eps": program.tol / 1000}
    # The certificate, not cvxpy's status, decides whether the answer is good.
    quiet = warnings.catch_warnings(action="ignore", category=UserWarning)
    with quiet, suppress(cp.SolverError):
        problem.solve(**options)
    iterations = int(getattr(problem.solver_stats, "num_iters", 0) or 0)
    if misfit.value is None:
        return program.certify(np.zeros(shape), program.state, iterations)
    x = np.asarray(unknown.value).reshape(shape) / gain
    return program.certify(x, -np.asarray(fit.dual_value), iterations)
