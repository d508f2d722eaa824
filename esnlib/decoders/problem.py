"""Where every decoder starts and ends: its checked arguments, and its result."""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from esnlib.decoders import identifiability
from esnlib.decoders.estimate import Estimate, FaintInputWarning, UnderdeterminedWarning
from esnlib.networks.measurement import Measurement
from esnlib.networks.network import NetworkLike, as_measurement
from esnlib.numerics import bases, checks, operators
from esnlib.numerics.checks import Array, warn
from esnlib.numerics.solver import ConvergenceWarning

Result = TypeVar("Result", bound=Estimate)
# A posterior mean aims at the noise's typical size, and may pass it a little.
_NOISE_MARGIN = 1.25


@dataclass(frozen=True)
class Problem:
    """The arguments that every decoder takes, checked.

    ``state`` has lost what a bias added, so it is ``A signal`` plus the noise.
    ``rounding`` is the relative precision of the numbers that it came in.
    """

    measurement: Measurement
    state: Array
    noise: float
    rounding: float

    @classmethod
    def checked(
        cls,
        net: NetworkLike,
        state: ArrayLike,
        steps: int,
        noise: float = 0.0,
        *,
        start: int = 0,
    ) -> "Problem":
        noise = checks.number("noise", noise)
        measurement = as_measurement(net, steps, start)
        return cls.of(measurement, state, noise)

    @classmethod
    def of(cls, measurement: Measurement, state: ArrayLike, noise: float) -> "Problem":
        """Pose the problem for a measurement that is already made."""
        given = checks.vector("state", state, measurement.nodes)
        rounding = checks.rounding(state)
        driven = given - measurement.offset
        if driven.any():  # what a bias added has used up digits
            rounding *= max(linalg.norm(given) / linalg.norm(driven), 1)
        return cls(measurement, driven, noise, rounding)

    @property
    def shape(self) -> tuple[int, int]:
        """The window's ``(steps, channels)``."""
        return self.measurement.shape

    @property
    def size(self) -> float:
        """The l2 norm of the state."""
        return float(linalg.norm(self.state))

    def conclude(
        self,
        kind: type[Result],
        signal: Array,
        *,
        iterations: int,
        failure: str = "",
        residual: float | None = None,
        tolerance: float = 1e-4,
        free: dict[str, Array] | None = None,
        basis: bases.Basis | None = None,
        hyperparameters: int = 0,
        unresolved: Array | None = None,
        **fields: Any,
    ) -> Result:
        """Test an estimate, warn if it is in doubt, and return it as a ``kind``.

        ``failure`` is the decoder's own complaint, if it has one. ``tolerance`` is the
        residual that it may leave beyond the noise, as a share of the state. ``free``
        maps "sparse", "low-rank" or "dense" to the part of the estimate, in ``basis``,
        whose real parameters were fitted. A decoder with error bars of its own counts
        its prior's ``hyperparameters`` instead. ``unresolved`` marks the inputs that
        are too faint for the decoder, if it knows better than the residual tells.
        ``fields`` are those that ``kind`` adds.
        """
        if residual is None:
            image = self.measurement.operator().forward(signal)
            residual = float(linalg.norm(self.state - image))
        slack = max(tolerance, self.rounding) * self.size
        slack += 1e-14 * linalg.norm(self.measurement.offset)  # rounded in every step
        if not residual <= _NOISE_MARGIN * self.noise + slack:
            failure = failure or (
                "it does not fit the state; there may be too few nodes, more noise "
                "than stated (input older than the window counts as noise), or an "
                "input of another kind than this decoder assumes"
            )
        if failure:
            warn(
                f"the estimate has not converged after {iterations} iterations: "
                f"{failure}. The residual is {residual:.3g} against "
                f"noise={self.noise:g}, and fitting the state is no proof of recall",
                ConvergenceWarning,
            )
        real = bool(free or hyperparameters)  # symbols need only be told apart
        margin = identifiability.VISIBLE if real else 1
        noise = max(self.noise, self.rounding * self.size)
        floor = margin * noise / len(self.state) ** 0.5
        lost = identifiability.faint(signal, self.measurement.column_norms(), floor)
        if unresolved is None and not failure:  # an input can hide in the residual, too
            floor = max(floor, margin * (residual - self.noise))
        faint = self._faint(signal, basis, floor)
        if unresolved is not None:
            faint |= unresolved
        reason = ""
        if not signal.any():
            reason = "the state shows no input above its noise" * bool(noise)
        elif faint.any():
            warn(
                f"{identifiability.places(faint)} cannot be heard: the trace in the "
                "state is below its noise, its rounding or the decoder's tolerance, so "
                "the input there is unknown; use a shorter window, a network that "
                "forgets more slowly, or channels of equal weight",
                FaintInputWarning,
            )
        elif real and not failure:
            operator = self.measurement.operator(basis)
            fit = identifiability.Fit(
                operator, self.state, noise, free or {"dense": signal}
            )
            reason = (
                fit.objection() if free else fit.objection_to_prior(hyperparameters)
            )
        warn_underdetermined(reason)
        return kind(
            signal=np.ascontiguousarray(signal),
            converged=not failure,
            residual=residual,
            iterations=iterations,
            horizon=int(np.argmax(np.r_[lost[::-1].all(axis=1), True])),
            determined=not (failure or reason or faint.any()),
            **fields,
        )

    def _faint(self, signal: Array, basis: bases.Basis | None, floor: float) -> Array:
        faint = identifiability.faint(signal, self.measurement.column_norms(), floor)
        if faint.any() and basis and not isinstance(basis, bases.Canonical):
            # An atom that reaches the newest rows tells about the oldest as well.
            norms = operators.column_norms(
                self.measurement.operator(basis), len(self.state)
            )
            faint &= identifiability.faint(basis.analyse(signal), norms, floor).any()
        return faint


def unsettled(max_iter: int) -> str:
    """Return the complaint of a decoder that has used up its iterations."""
    return f"it has not settled; raise max_iter (now {max_iter})"


def warn_underdetermined(reason: str) -> None:
    """Warn that the state does not determine an estimate, if there is a reason."""
    if reason:
        advice = "use more nodes, less noise or a shorter window"
        warn(f"the estimate may be wrong: {reason}; {advice}", UnderdeterminedWarning)
