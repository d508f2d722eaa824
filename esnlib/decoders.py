"""The input models and decoders that `recall` and sweeps know by name."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from esnlib import bayes, factored, gaussian, lowrank, nonlinear, sparse
from esnlib.lowrank.tangent import freedom
from esnlib.numerics import bases, checks
from esnlib.numerics.checks import Array, Seed
from esnlib.recovery import Estimate, Network, measured, recover_least_squares
from esnlib.reservoir import Reservoir


@dataclass(frozen=True)
class InputModel:
    """A kind of structure that an input can have, to a degree called its level."""

    name: str
    level: str  # what the level is called
    draw: Callable[..., Array]  # (steps, channels, level, basis=, seed=)
    freedom: Callable[[int, int, int], int]  # (steps, channels, level)
    formula: str  # the degrees of freedom, in TeX
    most: Callable[[int, int], int]  # the highest level at (steps, channels)
    rounding: float  # how far the freedom may overshoot a budget
    terms: Callable[[Array, Any], Array]  # sizes of a window's terms, given a basis
    convex: str  # the decoder with a certificate
    predicted: bool = True  # whether `nodes_needed` knows it


def _rank_freedom(steps: int, channels: int, rank: int) -> int:
    return freedom((steps, channels), rank)


def _spikes(steps: int, channels: int) -> int:
    return max(steps * channels // 100, 1)


def _low_rank_plus_sparse(
    steps: int, channels: int, rank: int, *, basis: str, seed: Seed
) -> Array:
    """Add to a low-rank signal Gaussian spikes in one entry of a hundred."""
    rng = checks.generator(seed)
    smooth = lowrank.random_signal(steps, channels, rank, basis=basis, seed=rng)
    count = _spikes(steps, channels)
    return smooth + sparse.random_signal(steps, channels, count, seed=rng)


SPARSE = InputModel(
    "sparse",
    "sparsity",
    sparse.random_signal,
    freedom=lambda steps, channels, sparsity: sparsity,
    formula="K",
    most=lambda steps, channels: steps * channels,
    rounding=0.5,
    terms=lambda signal, basis: bases.resolve(basis, *signal.shape).analyse(signal),
    convex="l1",
)
LOW_RANK = InputModel(
    "low-rank",
    "rank",
    lowrank.random_signal,
    freedom=_rank_freedom,
    formula="R(L+N-R)",
    most=min,
    rounding=0.0,
    terms=lambda signal, basis: linalg.svdvals(signal),
    convex="nuclear",
)
LOW_RANK_PLUS_SPARSE = InputModel(
    "low-rank-plus-sparse",
    "rank",
    _low_rank_plus_sparse,
    freedom=lambda *sizes: _rank_freedom(*sizes) + _spikes(*sizes[:2]),
    formula="(R(L+N-R)+K)",
    most=min,
    rounding=0.0,
    terms=LOW_RANK.terms,
    convex="low-rank-plus-sparse",
    predicted=False,
)
MODELS = {model.name: model for model in (SPARSE, LOW_RANK, LOW_RANK_PLUS_SPARSE)}


@dataclass(frozen=True)
class Decoder:
    """A function ``recover(net, state, steps, ...)``, and the model that it assumes."""

    name: str
    recover: Callable[..., Any]
    model: InputModel | None = None
    convex: bool = False
    assumes: str = "none"  # in place of a model
    limits: tuple[float, float, float] = (np.inf,) * 3  # nodes, steps, channels
    # The iterations that `recall` grants it unasked at so many nodes; 0 for no trial.
    budget: Callable[[int], int] = lambda nodes: 0

    def takes(self, option: str) -> bool:
        """Tell whether the function has a parameter of this name."""
        return option in inspect.signature(self.recover).parameters

    def __call__(
        self, net: Network, state: Array, steps: int, **offered: Any
    ) -> Estimate:
        """Decode with those options that it takes. A bare array becomes an estimate."""
        result = call(self.recover, net, state, steps, **offered)
        if isinstance(result, Estimate):
            return result
        start = offered.get("start", 0)
        signal = checks.signal(f"what {self.name} returned", result)
        if len(signal) != steps:
            raise ValueError(
                f"{self.name} returned {len(signal)} rows; expected steps={steps}"
            )
        residual = linalg.norm(state - final_state(net, signal, start))
        return Estimate(signal, True, float(residual), 0)


def _gaussian_budget(nodes: int) -> int:
    return 50 if nodes <= gaussian.PILOT_NODES else int(nodes <= 2048)


DECODERS = {
    decoder.name: decoder
    for decoder in (
        Decoder("l1", sparse.recover_sparse, SPARSE, convex=True),
        Decoder("nuclear", lowrank.recover_low_rank, LOW_RANK, convex=True),
        Decoder(
            "low-rank-plus-sparse",
            lowrank.recover_low_rank_plus_sparse,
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
            budget=_gaussian_budget,
        ),
        Decoder("nonlinear", nonlinear.recover_nonlinear),
        Decoder("least-squares", recover_least_squares),
    )
}


def final_state(net: Network, signal: Array, start: int = 0) -> Array:
    """Return the state that a network, a matrix or an operator makes of a signal."""
    if isinstance(net, Reservoir):
        return net.final_state(signal, start=start)
    measurement = measured(net, len(signal))
    signal = checks.signal("signal", signal, measurement.shape[1])
    return measurement.operator().forward(signal)


def call(function: Callable[..., Any], *arguments: Any, **offered: Any) -> Any:
    """Call a function with those of the ``offered`` keywords that it names."""
    named = inspect.signature(function).parameters
    return function(*arguments, **{k: v for k, v in offered.items() if k in named})
