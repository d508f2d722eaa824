"""Whether a state can determine an estimate. Fitting it does not show that.

The three tests are explained in :ref:`sec-trust`: every column of ``A`` is above the
noise, the fit is better than chance, and the noise cannot move the estimate far.
"""

from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy import linalg
from scipy.sparse.linalg import lsqr
from scipy.special import betaln

from esnlib.inputs.low_rank import freedom
from esnlib.numerics import operators, ridge
from esnlib.numerics.checks import Array
from esnlib.numerics.operators import Operator

# A real value can be read, to a tenth, if its trace is this many times a node's noise.
VISIBLE = 10
# The relative squared error at which an estimate is in doubt. The part of it that noise
# causes can only be forecast, and counts with a margin.
_MAX_ERROR, _MARGIN = 0.05, 5 / 3
# The log-odds by which a fit must be better than chance.
_MIN_EVIDENCE = 10
# The shares of an estimate's energy that are tried as mere noise, in turn.
_DROPPED = (5e-3, 1e-5, 1e-9)
# Multiplications spent on dense factorisations: always, and for an ill-conditioned A.
_QUICK_WORK, _MAX_WORK = 2**21, 2**31
_SPARE = 2  # measurements beyond the unknowns that it takes to see the noise
_MAX_NAMED_RUNS = 4


def faint(signal: Array, norms: Array, floor: float) -> Array:
    """Mark the entries where an input of the usual size leaves less than ``floor``.

    ``norms`` are those of the columns of ``A``. The strongest are never marked: noise
    that hides them hides everything alike, which `Fit` reports.
    """
    unit = np.abs(signal).max()
    energies = (signal / (unit or 1) * (norms / norms.max())) ** 2
    if not energies.any():
        return np.full(signal.shape, floor > 0)
    usual = unit * np.average((signal / unit) ** 2, weights=energies) ** 0.5
    return norms < min(floor / usual, norms.max() / 3)


def places(marked: Array) -> str:
    """Name the marked entries: whole channels where possible, and rows for the rest."""
    channels = np.asarray(marked.all(axis=0))
    rows = np.asarray(marked[:, ~channels].any(axis=1))
    named = [_runs("channel", channels), _runs("row", rows)]
    return " and ".join(filter(None, named))


def _runs(noun: str, chosen: Array) -> str:
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False))
    runs = [f"{a} to {b - 1}" if b > a + 1 else str(a) for a, b in edges.reshape(-1, 2)]
    if len(runs) > _MAX_NAMED_RUNS:
        runs[_MAX_NAMED_RUNS - 1 : -1] = ["..."]
    return f"{noun}{'s' * int(chosen.sum() > 1)} {', '.join(runs)}" if runs else ""


class _Subspace:
    """The directions in which an estimate can move and keep its structure.

    ``parts`` is the ``free`` of `Problem.conclude`. The smallest entries and singular
    values are ignored, as long as their squares add up to less than ``dropped``.
    """

    def __init__(self, parts: dict[str, Array], dropped: float) -> None:
        steps, channels = shape = next(iter(parts.values())).shape
        self.support = np.full(shape, "dense" in parts)
        if "sparse" in parts:
            self.support = _large(parts["sparse"], dropped)
        self._U, self._Vt = np.zeros((steps, 0)), np.zeros((0, channels))
        if "low-rank" in parts:
            U, values, Vt = np.linalg.svd(parts["low-rank"], full_matrices=False)
            self._U, self._Vt = U[:, (kept := _large(values, dropped))], Vt[kept]
        entries, factors = int(self.support.sum()), freedom(shape, len(self._Vt))
        self.size = min(entries + factors, size := steps * channels)
        # About the log of the number of such subspaces that a decoder can choose from.
        supports = -betaln(entries + 1, size - entries + 1) - np.log1p(size)
        self.choices = supports + factors / 3

    def project(self, x: Array) -> Array:
        """Project onto a sum of subspaces, as if they were orthogonal."""
        along = self._U @ (self._U.T @ x)
        along += (x - along) @ self._Vt.T @ self._Vt
        return np.where(self.support, x, along)


def _large(values: Array, dropped: float) -> Array:
    squares = np.sort(values[values != 0] ** 2)
    return values**2 >= np.r_[squares, np.inf][np.sum(squares.cumsum() <= dropped)]


class Fit:
    """An estimate, as a sum of ``parts``, in units where the state has the norm 1."""

    def __init__(
        self, operator: Operator, state: Array, noise: float, parts: dict[str, Array]
    ) -> None:
        size = float(linalg.norm(state)) or 1.0
        self.operator, self.nodes, self.state = operator, len(state), state / size
        self.noise = max(noise / size, 1e-14)
        self.parts = {name: part / size for name, part in parts.items()}
        self.estimate = np.sum(list(self.parts.values()), axis=0)
        self.length = float(linalg.norm(self.estimate))

    def objection(self) -> str:
        """Say why the state does not determine the estimate, or nothing."""
        error, size, unknowns = np.inf, 0, self.estimate.size
        for share in _DROPPED:
            free = _Subspace(self.parts, share * self.length**2)
            if size < (size := free.size) < min(self.nodes, unknowns):
                error = min(error, self._error_within(free))
            if error < _MAX_ERROR:
                return ""
        noise = max(self.noise, self._misfit(self.estimate))
        if self.nodes >= unknowns:  # then no structure is needed
            error = min(error, self._unstructured_error(noise))
        if error == np.inf or error >= _MAX_ERROR and self._independent(noise) < size:
            return (
                f"it has {size:,} free parameters, against "
                f"{self._independent(noise):,} independent measurements above "
                "the noise and rounding, so the fit is no evidence"
            )
        return bool(error >= _MAX_ERROR) * (
            f"the noise and rounding may leave {min(error, 1):.0%} of it undetermined"
        )

    def objection_to_prior(self, count: int) -> str:
        """Say why so many hyperparameters cannot be fitted, or nothing."""
        independent = self._independent(self.noise)
        if independent < min(4 / 3 * count + 10, self.estimate.size):
            return (
                f"its prior has {count:,} free parameters, against {independent:,} "
                "independent measurements above the noise and rounding"
            )
        sizes = self.estimate.shape[1] + 2, self.nodes
        probes = np.random.default_rng(0).standard_normal(sizes)
        gram = np.asarray(sum(g.T @ g for g in map(self.operator.adjoint, probes)))
        scale = gram.diagonal() ** -0.5
        unseen = np.linalg.eigvalsh(gram * scale * scale[:, None])[0] < 1e-4
        return "some mix of the channels hardly reaches the state" * bool(unseen)

    def _independent(self, noise: float) -> int:
        return int(np.count_nonzero(self._gains(noise)))

    def _misfit(self, x: Array) -> float:
        return float(linalg.norm(self.state - self.operator.forward(x)))

    @cached_property
    def _lanczos(self) -> ridge.Iterative:
        quick = ridge.Iterative(self.operator, self.nodes, steps=6)
        flat = quick.values[-1] < 30 * quick.values[0]  # then more steps add nothing
        return quick if flat else ridge.Iterative(self.operator, self.nodes)

    @cached_property
    def _singular_values(self) -> Array:
        """Those of ``A``; taken as equal if they nearly are, or if it is huge."""
        squares, sides = self._lanczos.values, (self.nodes, self.estimate.size)
        work = np.prod(sides, dtype=float) * min(sides)
        if work <= _MAX_WORK and not self._lanczos.well_conditioned:
            return linalg.svdvals(operators.dense(self.operator, self.nodes))
        rank = self._lanczos.leverages(1e-5 * squares[-1]).sum()
        return np.full(max(min(round(rank), *sides), 1), np.median(squares) ** 0.5)

    def _gains(self, noise: float) -> Array:
        """Return the log of signal over noise in each direction, at least zero."""
        values = self._singular_values
        ratios = values / linalg.norm(values) * self.nodes**0.5 / noise
        return np.log(np.maximum(ratios, 1))

    def _noise_error(self, values: Array, count: int, noise: float) -> float:
        """Return the relative error of the best linear estimate of so many values."""
        ratios = values * (self.length / noise * (self.nodes / count) ** 0.5)
        return _MARGIN * (1 - float(np.sum(1 - 1 / (1 + ratios**2))) / count)

    def _unstructured_error(self, noise: float) -> float:
        """Forecast the error of an estimate whose entries are all free."""
        nodes, unknowns = self.nodes, self.estimate.size
        if self._independent(1e-14) < unknowns:  # some input leaves no trace at all
            return np.inf
        if nodes >= unknowns + _SPARE:
            return self._noise_error(self._singular_values, unknowns, noise)
        if "dense" not in self.parts or nodes**3 > _MAX_WORK:
            return np.inf
        # No residual shows the noise, but the state's weakest directions bound it.
        U, values, Vt = np.linalg.svd(operators.dense(self.operator, nodes))
        noise = max(noise, np.mean(nodes * (self.state @ U[:, -_SPARE:]) ** 2) ** 0.5)
        fitted = (Vt @ self.estimate.ravel() / self.length) ** 2
        signal = nodes * (values * self.length / noise) ** 2 * fitted
        amplified = np.sum(fitted / np.maximum(signal, 1))
        return max(self._noise_error(values, unknowns, noise), _MARGIN * amplified)

    def _error_within(self, free: _Subspace) -> float:
        """Forecast the error, or return infinity if the fit may be by chance."""
        rng, shape = np.random.default_rng(0), self.estimate.shape
        work = free.size**2 * self.estimate.size
        exact = work <= (_QUICK_WORK if self._lanczos.well_conditioned else _MAX_WORK)
        kept = free.project(self.estimate)
        misfit = self._misfit(kept)
        if exact:  # refit within the subspace
            moves = [free.project(x) for x in rng.standard_normal((free.size, *shape))]
            basis = np.linalg.qr(np.reshape(moves, (free.size, -1)).T)[0].T
            images = np.array([self.operator.forward(x.reshape(shape)) for x in basis])
            U, values, Vt = np.linalg.svd(images.T, full_matrices=False)
            misfit = float(linalg.norm(self.state - U @ (self.state @ U)))
        noise = max(self.noise, misfit / (1 - free.size / self.nodes) ** 0.5)
        # The measurements left over must rule out that some subspace fits by chance.
        if self._gains(noise)[free.size :].sum() < free.choices + _MIN_EVIDENCE:
            return np.inf
        if not exact:
            return self._trial_error(free, noise, rng)
        if "low-rank" not in self.parts:  # could another column stand in for these?
            probes = rng.standard_normal((8, self.nodes))
            backs = [self.operator.adjoint(y) for y in probes - probes @ U @ U.T]
            distances = np.where(free.support, 0, linalg.norm(backs, axis=0) / 8**0.5)
            usual = self.length / free.size**0.5
            least = min(noise / self.nodes**0.5 / usual * VISIBLE, values[0] / 10)
            if distances[~free.support].min() < least:
                return np.inf
        ridge_penalty = noise**2 / self.nodes / self.length**2 * free.size
        residual = (self.state - self.operator.forward(kept)) @ U
        bias = (residual * values / (values**2 + ridge_penalty)) @ Vt @ basis
        refit = bias + kept.ravel()
        moved = np.sum((refit - self.estimate.ravel()) ** 2) / self.length**2
        # A convex decoder shrinks its estimate, and the error is a share of the input.
        shrunk = min(self.length / linalg.norm(refit), 1) ** 2
        variance = self._noise_error(values, free.size, noise)
        if "sparse" in self.parts:  # the support may be off too
            return (variance + _MARGIN * moved) * shrunk
        return (variance * shrunk + moved) * shrunk  # the noise has shrunk with it

    def _trial_error(self, free: _Subspace, noise: float, rng: Generator) -> float:
        """Return the error with which LSQR recovers a random member of ``free``."""
        shape = self.estimate.shape
        move = free.project(rng.standard_normal(shape))
        move /= linalg.norm(move)
        A = self._lanczos.single if self._lanczos.well_conditioned else self.operator
        A = operators.Composed(A, free.project, free.project, shape)
        state = A.forward(move * self.length)
        state += noise / self.nodes**0.5 * rng.standard_normal(self.nodes)
        scale = np.ones(shape)
        # With random columns, an iteration multiplies the error by size / nodes.
        for limit in (min(int(5 / np.log(self.nodes / free.size)) + 1, 10), 100):
            if limit == 100:  # that was not enough, so even out the columns
                scale = 1 / operators.column_norms(self.operator, self.nodes)
            scaled = operators.rescaled(A, scale * self.length)
            system = operators.ToScipy(scaled, self.nodes)
            found = lsqr(system, state, atol=0, btol=0, iter_lim=limit)[0]
            missed = free.project(scale * found.reshape(shape)) - move
            error = _MARGIN * linalg.norm(missed) ** 2
            if error < _MAX_ERROR:
                break
        return float(error)
