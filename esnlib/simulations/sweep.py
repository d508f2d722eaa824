"""The settings of a phase diagram, and the trials that they stand for."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import product, starmap
from math import floor
from typing import Any, TypeAlias

from esnlib.inputs.models import MODELS
from esnlib.numerics import checks
from esnlib.simulations.trial import MAX_ITER, PAPER_MAX_ITER, Settings, Trial

# What tells the trials of one sweep apart: basis, nodes, sparsity or rank, index.
Key: TypeAlias = tuple[str, int, int, int]

KINDS = tuple(MODELS)
PRESETS = ("quick", "paper")
MAX_TRIALS = 10**7
# Settings that a folder holds only where they differ from the default.
EXTRAS = ("radius", "networks", "signals", "decoder")
_ROUNDING = 1e-9  # so that 0.35 * 1400 counts as 490


def even_grid(count: int, largest: float) -> tuple[float, ...]:
    """Return ``count`` evenly spaced values in ``(0, largest]``."""
    return tuple(round(largest * i / count, 12) for i in range(1, count + 1))


@dataclass(frozen=True, kw_only=True)
class Sweep(Settings):
    r"""The settings of a phase diagram: a grid of pixels, each with its trials.

    Pixel :math:`(\gamma, \rho)` has :math:`M = \gamma LN` nodes, and an input with
    :math:`K = \rho M` coefficients or the largest rank with
    :math:`R(L + N - R) \le \rho M`. :ref:`ref-sweeps` says how they are rounded.

    Parameters
    ----------
    kind : {"sparse", "low-rank", "low-rank-plus-sparse"}
        The structure of the inputs.
    gammas, rhos : sequence of float
        The grid: increasing values in (0, 1].
    bases : sequence of str
        One diagram is made for each.
    trials : int
        Repetitions in each pixel.
    steps, channels, spectrum, scrambled, noise, seed, tol, max_iter
        As in :class:`Trial`.
    radius, networks, signals, decoder
        As in :class:`Trial`. The last three may be functions of your own.

    Examples
    --------
    >>> from esnlib.simulations import Sweep
    >>> sweep = Sweep.preset("low-rank", "paper")
    >>> trial = sweep.trial(gamma=0.3, rho=0.4, basis="haar")
    >>> trial.nodes, trial.rank
    (1200, 3)
    >>> print(sweep.trial(gamma=0.05, rho=0.4))
    None
    """

    kind: str
    gammas: Sequence[float]
    rhos: Sequence[float]
    bases: Sequence[str] = ("canonical", "haar", "dct")
    trials: int = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(
            kind=checks.choice("kind", self.kind, KINDS),
            gammas=_axis("gammas", self.gammas),
            rhos=_axis("rhos", self.rhos),
            bases=_names(self.bases),
            trials=checks.integer("trials", self.trials),
        )
        for basis in self.bases:  # a trial refuses settings that do not go together
            self.trial_at((basis, 1, 1, 0))
        count = len(self.gammas) * len(self.rhos) * len(self.bases) * self.trials
        advice = "use a coarser grid or fewer trials"
        checks.at_most("the sweep has {} trials", count, MAX_TRIALS, advice)
        if self.grid.sizes(self.gammas[-1], self.rhos[-1]) is None:
            raise ValueError(
                f"no {self.grid.model.level} of at least 1 fits in any pixel; "
                "raise the largest gamma or rho"
            )

    @classmethod
    def preset(cls, kind: str, name: str = "quick", **changes: Any) -> "Sweep":
        """Return a ready-made sweep of a ``kind``, with settings from ``changes``.

        The ``name`` ``"paper"`` is Figure 2 or 3 of Charles, Yin and Rozell (2017), and
        ``"quick"`` is a small version that runs in seconds.
        """
        sparse = checks.choice("kind", kind, KINDS) == "sparse"
        settings: dict[str, Any]
        if checks.choice("preset", name, PRESETS) == "paper":
            gammas = even_grid(20, 1.0) if sparse else even_grid(10, 0.5)
            settings = {"gammas": gammas, "rhos": even_grid(20, 1.0)}
            settings["max_iter"] = PAPER_MAX_ITER if sparse else MAX_ITER
        else:
            settings = {
                "gammas": even_grid(5, 1.0) if sparse else even_grid(5, 0.75),
                "rhos": even_grid(5, 1.0),
                "steps": 32,
                "channels": 12,
                "trials": 3,
            }
        return cls(kind=kind, **settings | changes)

    def trial(
        self, gamma: float, rho: float, basis: str | None = None, index: int = 0
    ) -> Trial | None:
        """Return trial ``index`` of the pixel at ``gamma`` and ``rho``; None if empty.

        ``basis`` defaults to the sweep's first.
        """
        sizes = self.grid.sizes(
            checks.number("gamma", gamma, high=1.0, above=True),
            checks.number("rho", rho, high=1.0, above=True),
        )
        if sizes is None:
            return None
        return self.trial_at((self.bases[0] if basis is None else basis, *sizes, index))

    @property
    def size(self) -> int:
        """The number of distinct trials."""
        return len(self.grid)

    @property
    def grid(self) -> "Grid":
        """The sizes of the pixels. Iterate over it for the key of every trial."""
        return Grid(self)

    @property
    def extras(self) -> dict[str, Any]:
        """The radius, networks, signals and decoder, where not the default."""
        chosen = {name: getattr(self, name) for name in EXTRAS}
        return {k: v for k, v in chosen.items() if v != getattr(Sweep, k)}

    def _unused(self) -> dict[str, str]:
        return self.trial_at((self.bases[0], 1, 1, 0))._unused()

    def trial_at(self, key: Key) -> Trial:
        """Return the trial whose ``key`` is (basis, nodes, sparsity or rank, index)."""
        basis, nodes, level, index = key
        settings = {each.name: getattr(self, each.name) for each in fields(Settings)}
        settings[MODELS[self.kind].level] = level
        return Trial(kind=self.kind, nodes=nodes, basis=basis, index=index, **settings)


class Grid:
    """The sizes of a sweep's pixels, and the keys of its trials."""

    def __init__(self, sweep: Sweep) -> None:
        self._sweep, self.model = sweep, MODELS[sweep.kind]

    def sizes(self, gamma: float, rho: float) -> tuple[int, int] | None:
        """Return a pixel's nodes and its sparsity or rank, unless it is empty."""
        model, shape = self.model, (self._sweep.steps, self._sweep.channels)
        nodes = floor(gamma * shape[0] * shape[1] + 0.5 + _ROUNDING)
        level = bisect_right(
            range(1, model.most(*shape) + 1),
            rho * nodes + _ROUNDING + model.rounding,
            key=lambda level: model.freedom(*shape, level),
        )
        return (nodes, level) if level else None

    @cached_property
    def distinct_sizes(self) -> list[tuple[int, int]]:
        pixels = starmap(self.sizes, product(self._sweep.gammas, self._sweep.rhos))
        return sorted({sizes for sizes in pixels if sizes})

    def __iter__(self) -> Iterator[Key]:
        """Yield every pixel's first trial, then every pixel's second, and so on."""
        axes = range(self._sweep.trials), self.distinct_sizes, self._sweep.bases
        return ((basis, *sizes, index) for index, sizes, basis in product(*axes))

    def __len__(self) -> int:
        return len(self.distinct_sizes) * len(self._sweep.bases) * self._sweep.trials


def _axis(name: str, values: Iterable[float]) -> tuple[float, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a sequence of numbers, got {values!r}")
    axis = tuple(
        checks.number(f"each of {name}", value, high=1.0, above=True)
        for value in values
    )
    if not axis or list(axis) != sorted(set(axis)):
        raise ValueError(f"{name} must be one or more increasing numbers, got {axis}")
    return axis


def _names(bases: Iterable[str]) -> tuple[str, ...]:
    single = isinstance(bases, str) or not isinstance(bases, Iterable)
    names: tuple[Any, ...] = (bases,) if single else tuple(bases)
    are_names = all(isinstance(name, str) for name in names)
    if not names or not are_names or len(set(names)) < len(names):
        raise ValueError(f"bases must be one or more distinct names, got {bases!r}")
    return tuple(map(str, names))
