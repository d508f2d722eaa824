"""How often a decoder is wrong without saying so, on awkward problems."""

import itertools
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import esnlib as esn
from esnlib.decoders.least_squares import estimate_least_squares
from esnlib.numerics.checks import Array

WRONG = 0.05  # the relative mean squared error
random = esn.Reservoir.random


def _general(nodes: int, channels: int, steps: int, seed: int) -> esn.Reservoir:
    W, Z = np.hsplit(
        np.random.default_rng(seed).normal(size=(nodes, nodes + channels)), [nodes]
    )
    return esn.Reservoir(0.9 * W / nodes**0.5, Z)


def _repeated(nodes: int, channels: int, steps: int, seed: int) -> esn.Reservoir:
    """Three frequencies, each on a third of the nodes."""
    B = np.random.default_rng(seed).normal(size=(nodes // 2, channels))
    return esn.Reservoir.from_modes(
        np.resize(np.exp([0.5j, 1.3j, 2.4j]), nodes // 2), B
    )


def _random(**options: Any) -> Callable[..., esn.Reservoir]:
    return lambda nodes, channels, steps, seed: random(
        nodes, channels, seed=seed, **options
    ).scrambled(seed)


NETWORKS: dict[str, Callable[..., esn.Reservoir]] = {
    "sound": _random(),
    "radius 0.9": _random(radius=0.9),
    "radius 0.6": _random(radius=0.6),
    "leak 0.3": _random(radius=0.95, leak=0.3, bias=0.1),
    "general W": _general,
    "repeated modes": _repeated,
    "Legendre": lambda nodes, channels, steps, seed: esn.statespace.legendre(
        nodes // channels * channels, steps, channels=channels
    ),
}
TANH = {
    "sound": _random(activation="tanh"),
    "radius 0.7": _random(activation="tanh", radius=0.7),
    "leak 0.3": _random(activation="tanh", leak=0.3, bias=0.1),
}
# The noise as a share of the state's norm: what there is, and what the decoder is told.
NOISES = [(0, 0), (0.01, 0.01), (0.05, 0.05), (0.05, 0), (0.1, 0.01), (0.2, 0.2)]
SHAPES = [(40, 4), (4, 24)]
NODES = [0.15, 0.5, 1.0]  # as a share of the unknowns


def _sparse(steps: int, channels: int, seed: int) -> Array:
    return esn.sparse.random_signal(steps, channels, steps * channels // 16, seed=seed)


def _low_rank(steps: int, channels: int, seed: int) -> Array:
    return esn.lowrank.random_signal(steps, channels, 1, basis="gaussian", seed=seed)


def _smooth(steps: int, channels: int, seed: int) -> Array:
    """Two random walks, mixed into all channels, and a little of each channel's own."""
    rng = np.random.default_rng([1, seed])
    walks = rng.normal(size=(steps, 2)).cumsum(axis=0) @ rng.normal(size=(2, channels))
    return walks + 0.1 * rng.normal(size=walks.shape)


def _white(steps: int, channels: int, seed: int) -> Array:
    return np.random.default_rng([2, seed]).normal(size=(steps, channels))


DECODERS: dict[str, tuple[Callable[..., esn.Estimate], Callable[..., Array], dict]] = {
    "l1": (partial(esn.recover_sparse, max_iter=2000), _sparse, NETWORKS),
    "nuclear": (partial(esn.recover_low_rank, max_iter=2000), _low_rank, NETWORKS),
    "bayes": (esn.recover_bayes, _sparse, NETWORKS),
    "factored": (esn.recover_factored, _low_rank, NETWORKS),
    "gaussian": (esn.recover_gaussian, _smooth, NETWORKS),
    "nonlinear": (partial(esn.recover_nonlinear, max_iter=40), _sparse, TANH),
    "least-squares": (estimate_least_squares, _white, NETWORKS),
}


@dataclass(frozen=True)
class Run:
    """One problem, and what a decoder made of it."""

    setting: tuple
    error: float
    forecast: float  # zero if the decoder makes none
    flagged: bool

    @property
    def misleading(self) -> bool:
        return (
            self.error > WRONG and not self.flagged and self.forecast < self.error / 10
        )


def runs(name: str, first_seed: int = 0, every: int = 1) -> Iterator[Run]:
    """Solve every so many of the grid's problems, each from a seed of its own."""
    decode, draw, networks = DECODERS[name]
    grid = itertools.product(networks, SHAPES, NODES, NOISES)
    for seed, setting in list(enumerate(grid, first_seed))[::every]:
        kind, (steps, channels), share, (noise, told) = setting
        share *= 2 if draw is _white else 1  # or hardly any answer could be right
        nodes = max(round(share * steps * channels), channels)
        net, signal = (
            networks[kind](nodes, channels, steps, seed),
            draw(steps, channels, seed),
        )
        state = net.final_state(signal)
        size = float(np.linalg.norm(state - net.final_state(0 * signal)))
        state = esn.add_noise(state, noise * size, seed=seed)
        with warnings.catch_warnings(record=True, action="always") as caught:
            result = decode(net, state, steps, noise=told * size)
        forecast = getattr(result, "expected_error", 0.0)
        if hasattr(result, "std"):
            forecast = np.sum(result.std**2) / np.sum(signal**2)
        flagged = bool(caught) or not result.converged
        yield Run(setting, esn.relative_mse(result.signal, signal), forecast, flagged)


def tally(some: Iterable[Run]) -> Counter[str]:
    """Count the runs of each kind."""
    counts: Counter[str] = Counter()
    for run in some:
        sound = run.setting[0] == "sound" and run.error <= WRONG
        told = run.setting[3][0] == run.setting[3][1]
        counts.update(
            {
                "runs": 1,
                "wrong": run.error > WRONG,
                "misleading": int(run.misleading),
                "right": run.error <= WRONG,
                "right but flagged": run.error <= WRONG and run.flagged,
                "sound and right": sound and told,
                "sound, right but flagged": sound and told and run.flagged,
            }
        )
    return counts


def main() -> None:
    """Print the table, on other seeds than those that set the check's constants."""
    for name in DECODERS:
        seeds = range(6000, 12_000, 1000)
        counts = tally(run for seed in seeds for run in runs(name, seed))
        print(name, ", ".join(f"{kind} {n}" for kind, n in counts.items()), flush=True)
