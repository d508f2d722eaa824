"""The decoders that `recall` and sweeps know by name."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg

from esnlib.decoders import bayes, factored, gaussian, l1, nuclear
from esnlib.decoders.estimate import Estimate
from esnlib.decoders.gauss_newton.search import recover_nonlinear
from esnlib.decoders.least_squares import estimate_least_squares
from esnlib.inputs.models import LOW_RANK, LOW_RANK_PLUS_SPARSE, SPARSE, InputModel
from esnlib.networks.network import NetworkLike, final_state
from esnlib.numerics import checks
from esnlib.numerics.checks import Array

_FIT = 1e-3  # a bare array must explain the state to this share, beyond the noise
# Not for ``**kwargs``, which usually go on to a library function that lacks them.
_ONLY_BY_NAME = ("steps", "model")


@dataclass(frozen=True)
class Decoder:
    """A function ``recover(net, state, steps, ...)``, and the model that it assumes."""

    name: str
    recover: Callable[..., Any]
    model: InputModel | None = None
    convex: bool = False
    assumes: str = "none"  # in place of a model
    limits: tuple[float, float, float] = (np.inf,) * 3  # nodes, steps, channels
    # Its iterations at so many nodes when `recall` tries all decoders; 0 for no trial.
    budget: Callable[[int], int] = lambda nodes: 0
    models: tuple[InputModel, ...] = ()  # those that its argument ``model`` can name

    def require(self, model: InputModel | None) -> None:
        """Refuse a model that the decoder cannot assume."""
        if model and model not in (self.model, *self.models):
            raise ValueError(
                f"decoder {self.name!r} cannot assume a {model.name} input"
            )

    def takes(self, option: str) -> bool:
        """Tell whether the function has a parameter of this name."""
        return option in inspect.signature(self.recover).parameters

    def options(self, offered: dict[str, Any]) -> dict[str, Any]:
        """Return those of the offered keywords that the function gets."""
        options = accepted(self.recover, offered)
        # Only a sparse input has a basis to decode in, unless the function asks for it.
        asks = self.takes("basis") and not self.models
        if offered.get("model", "sparse") != "sparse" and not asks:
            options.pop("basis", None)
        return options

    def __call__(
        self, net: NetworkLike, state: Array, steps: int, **offered: Any
    ) -> Estimate:
        """Decode. A bare array becomes an estimate, converged if it fits the state."""
        result = self.recover(net, state, steps, **self.options(offered))
        if isinstance(result, Estimate):
            return result
        signal = returned_signal(self.name, result, steps)
        start = offered.get("start", 0)
        residual = linalg.norm(state - final_state(net, signal, start))
        fits = bool(residual <= offered.get("noise", 0) + _FIT * linalg.norm(state))
        return Estimate(signal, fits, float(residual), 0, determined=fits)


DECODERS = {
    decoder.name: decoder
    for decoder in (
        Decoder("l1", l1.recover_sparse, SPARSE, convex=True),
        Decoder("nuclear", nuclear.recover_low_rank, LOW_RANK, convex=True),
        Decoder(
            "low-rank-plus-sparse",
            nuclear.recover_low_rank_plus_sparse,
            LOW_RANK_PLUS_SPARSE,
            convex=True,
        ),
        Decoder("bayes", bayes.recover_bayes, SPARSE, budget=lambda nodes: 200),
        Decoder(
            "factored",
            factored.recover_factored,
            LOW_RANK,
            budget=lambda nodes: 100 if nodes <= 1000 else 25,
        ),
        Decoder(
            "gaussian",
            gaussian.recover_gaussian,
            assumes="gaussian",
            limits=gaussian.LIMITS,
            budget=lambda n: 50 if n <= gaussian.PILOT_NODES else int(n <= 2048),
        ),
        Decoder("nonlinear", recover_nonlinear, models=(SPARSE, LOW_RANK)),
        Decoder("least-squares", estimate_least_squares),
    )
}


def accepted(function: Callable[..., Any], offered: dict[str, Any]) -> dict[str, Any]:
    """Return the keywords that a function takes, unless a partial fixes them."""
    named = inspect.signature(function).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in named.values())
    fixed = function.keywords if isinstance(function, partial) else {}
    return {
        name: value
        for name, value in offered.items()
        if name in named or (takes_any and name not in _ONLY_BY_NAME)
        if np.array_equal(fixed.get(name, value), value)
    }


def returned_signal(
    name: str, value: Any, steps: int, channels: int | None = None
) -> Array:
    """Check what a user's function gave as a signal."""
    signal = checks.signal(f"what {name} returned", value, channels)
    if len(signal) != steps:
        raise ValueError(f"{name} returned {len(signal)} rows; expected steps={steps}")
    return signal
