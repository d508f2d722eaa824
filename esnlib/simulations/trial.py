"""One random experiment: draw a network and an input, store it, recall it."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from threadpoolctl import ThreadpoolController

from esnlib.decoders.estimate import Estimate, UnderdeterminedWarning, relative_mse
from esnlib.decoders.registry import DECODERS, Decoder, accepted, returned_signal
from esnlib.inputs.models import MODELS, InputModel
from esnlib.networks.network import checked, final_state
from esnlib.networks.reservoir import Reservoir, add_noise
from esnlib.numerics import checks
from esnlib.numerics.solver import ConvergenceWarning
from esnlib.simulations.own import UserFunction, setting
from esnlib.simulations.transition import implied_model

NameOrFunction: TypeAlias = str | Callable[..., Any] | UserFunction

MAX_ITER = 1000
PAPER_MAX_ITER = 150  # a sparse trial's error settles long before its certificate does
SPECTRA = ("repelling", "independent")
_DECODERS = ("convex", *DECODERS)

# The functions that each setting is offered to, beside the seed and the noise.
_USED_BY = {
    "radius": ["networks"],
    "spectrum": ["networks"],
    "basis": ["signals", "decoder"],
    "tol": ["decoder"],
    "max_iter": ["decoder"],
}
# Part of the file format: changing these would change every stored trial.
_NETWORK, _SIGNAL, _NOISE, _SIGNS = range(4)


@dataclass(frozen=True, eq=False)
class Outcome:
    """What :meth:`Trial.run` returns.

    Attributes
    ----------
    signal : ndarray, shape (steps, channels)
        The true input.
    recovery : Estimate
        From a convex decoder a :class:`~esnlib.Recovery`, with its certificate.
    error : float
        Relative mean squared error of the estimate.
    seconds : float
        CPU time of the whole trial, set-up included, on one thread.

    Examples
    --------
    >>> from esnlib.simulations import Trial
    >>> outcome = Trial(nodes=100, steps=30, channels=10, sparsity=5).run()
    >>> outcome.signal.shape, outcome.error < 0.01
    ((30, 10), True)
    """

    signal: checks.Array
    recovery: Estimate
    error: float
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What a `Sweep` hands on to each of its trials; see `Trial`."""

    steps: int = 100
    channels: int = 40
    spectrum: str = "repelling"
    scrambled: bool = False
    noise: float = 0.01
    seed: int = 0
    tol: float = 1e-3
    max_iter: int = MAX_ITER
    radius: float = 1.0
    networks: NameOrFunction = "random"
    signals: NameOrFunction = "random"
    decoder: NameOrFunction = "convex"

    def __post_init__(self) -> None:
        checks.instance("scrambled", self.scrambled, bool | np.bool_, "True or False")
        # Plain Python values compare equal after a round trip through JSON.
        vars(self).update(
            steps=checks.integer("steps", self.steps),
            channels=checks.integer("channels", self.channels),
            spectrum=str(checks.choice("spectrum", self.spectrum, SPECTRA)),
            scrambled=bool(self.scrambled),
            noise=checks.number("noise", self.noise),
            seed=checks.integer("seed", self.seed, 0, 2**63 - 1),
            tol=checks.number("tol", self.tol, high=0.1, above=True),
            max_iter=checks.integer("max_iter", self.max_iter),
            radius=checks.number("radius", self.radius, high=1.0, above=True),
            networks=setting("networks", self.networks, ["random"]),
            signals=setting("signals", self.signals, ["random"]),
            decoder=setting("decoder", self.decoder, _DECODERS),
        )


@dataclass(frozen=True, kw_only=True)
class Trial(Settings):
    """The settings of one random experiment, which determine its result.

    The random numbers depend on ``seed``, ``index``, the three sizes and the
    sparsity or rank, and on nothing else. Trials that differ only in another
    setting share their random numbers, so they can be compared in pairs.

    Parameters
    ----------
    nodes, steps, channels : int
        Sizes of the network and of its input.
    sparsity, rank : int, optional
        Structure of the input; give exactly one.
    basis : str
        The basis in which the input is sparse, or whose atoms form the temporal
        factor of a low-rank input (then ``"gaussian"`` is allowed too).
    spectrum : {"repelling", "independent"}
        Law of the network's eigenphases.
    scrambled : bool
        Whether the network multiplies each input row by a random sign.
    noise : float
        The l2 norm of the error added to the final state.
    seed, index : int
        The sweep's seed, and the number of this repetition.
    tol, max_iter : float, int
        The convex solver's tolerance, and any decoder's iteration cap.
    radius : float
        The modulus of the network's eigenvalues.
    kind : {"sparse", "low-rank", "low-rank-plus-sparse"}, optional
        The input model; by default that of ``sparsity`` or ``rank``. The last adds
        Gaussian spikes to one entry in a hundred of a low-rank input.
    networks, signals, decoder : str or function
        A decoder by name, or functions of your own; see :ref:`ref-own`. A setting
        that you change and that no such function takes is refused.

    Examples
    --------
    >>> from esnlib.simulations import Trial
    >>> outcome = Trial(nodes=100, steps=40, channels=10, sparsity=8).run()
    >>> outcome.error < 1e-3, outcome.recovery.converged
    (True, True)
    """

    nodes: int
    sparsity: int | None = None
    rank: int | None = None
    basis: str = "canonical"
    index: int = 0
    kind: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.integer("nodes", self.nodes)
        checks.integer("index", self.index, 0)
        if self.kind in (None, implied_model(self.sparsity, self.rank).name):
            vars(self).update(kind=None)
        else:
            checks.choice("kind", self.kind, [*MODELS])
        model = self._model
        most = model.most(self.steps, self.channels)
        checks.integer(model.level, getattr(self, model.level), high=most)
        checks.instance("basis", self.basis, str, "a name")
        if self.decoder in DECODERS and self._decoder.models:
            self._decoder.require(model)
        for name, reason in self._unused().items():
            # Released programs give one tol to several decoders, so run_sweep warns.
            if self.decoder not in _DECODERS or _USED_BY[name] != ["decoder"]:
                advice = f"add a parameter {name} that no partial fixes"
                raise ValueError(f"{reason}; {advice}, or leave the setting out")

    def _unused(self) -> dict[str, str]:
        """Explain each setting that was changed, but that no function takes."""
        return {
            name: f"{name}={getattr(self, name)!r} would have no effect, since it is "
            f"not taken by {' or '.join(str(getattr(self, role)) for role in roles)}"
            for name, roles in _USED_BY.items()
            if getattr(self, name) not in (getattr(Trial, name), PAPER_MAX_ITER)
            if not any(self._takes(role, name) for role in roles)
        }

    def _takes(self, role: str, name: str) -> bool:
        chosen, offered = getattr(self, role), self._offered(role)
        own = getattr(chosen, "given", None)  # a loaded folder has only names
        if role == "decoder" and (own or chosen in _DECODERS):
            return name in self._decoder.options(offered)
        return not own or name in accepted(own, offered)

    def network(self) -> Any:
        """Return this trial's network."""
        sizes = self.nodes, self.channels
        net = self._draw("networks", Reservoir.random, sizes, _NETWORK)
        if self.scrambled:
            return checked(net).scrambled(seed=int(self._rng(_SIGNS).integers(2**32)))
        return net

    def signal(self) -> checks.Array:
        """Return this trial's input, of shape ``(steps, channels)``."""
        sizes = self.steps, self.channels, getattr(self, self._model.level)
        signal = self._draw("signals", self._model.draw, sizes, _SIGNAL)
        return returned_signal("signals", signal, self.steps, self.channels)

    def run(self) -> Outcome:
        """Store the input in the network and recall it from the noisy state.

        The decoder's warnings are silenced: read ``error`` and ``recovery.converged``.
        """
        # With one thread the result does not depend on the number of workers,
        # and this thread's clock is the whole cost.
        with _thread_pools().limit(limits=1), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.simplefilter("ignore", UnderdeterminedWarning)
            began = time.thread_time()
            net, signal, state = self._store()
            recovery = self._decoder(net, state, self.steps, **self._offered("decoder"))
            error = float(relative_mse(recovery.signal, signal))
            return Outcome(signal, recovery, error, time.thread_time() - began)

    def _store(self) -> tuple[Any, checks.Array, checks.Array]:
        """Return the network, the input and the noisy final state."""
        net, signal = self.network(), self.signal()
        if len(state := final_state(net, signal)) != self.nodes:
            raise ValueError(f"networks made {len(state)} nodes; expected {self.nodes}")
        return net, signal, add_noise(state, self.noise, seed=self._rng(_NOISE))

    def _draw(self, role: str, default: Any, sizes: tuple, stream: int) -> Any:
        function = getattr(getattr(self, role), "function", default)
        offered = self._offered(role) | {"seed": self._rng(stream)}
        return function(*sizes, **accepted(function, offered))

    def _offered(self, role: str) -> dict[str, Any]:
        offered = {
            k: getattr(self, k) for k, roles in _USED_BY.items() if role in roles
        }
        if role == "decoder":
            return offered | {"noise": self.noise, "model": self._model.name}
        return offered | {"steps": self.steps} if role == "networks" else offered

    @property
    def _decoder(self) -> Decoder:
        if isinstance(self.decoder, UserFunction):
            return Decoder(self.decoder.name, self.decoder.function)
        return DECODERS.get(str(self.decoder)) or DECODERS[self._model.convex]

    @property
    def _model(self) -> InputModel:
        return MODELS.get(str(self.kind)) or implied_model(self.sparsity, self.rank)

    def _rng(self, stream: int) -> np.random.Generator:
        sizes = (self.nodes, self.steps, self.channels, self.sparsity, self.rank)
        key = (*(int(size or 0) for size in sizes), int(self.index), stream)
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=key))


@cache
def _thread_pools() -> ThreadpoolController:
    """Find the BLAS libraries once: the search takes longer than a small trial."""
    return ThreadpoolController()
