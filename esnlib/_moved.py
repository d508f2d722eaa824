"""The module paths of earlier releases, and where their contents are now."""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "activations": "networks.activations",
    "bayes": "decoders.bayes inputs.sparse",
    "cli.network": "cli.recall",
    "cli.reading": "cli.arguments",
    "convex": "decoders.convex",
    "decoders": "decoders.registry inputs.models",
    "display.recall": "display.report display.uploads",
    "factored": "decoders.factored",
    "faint": "decoders.whitening decoders.estimate",
    "foreign": "networks.importers",
    "gaussian": "decoders.gaussian",
    "linearising": "networks.step",
    "lowrank.recovery": "decoders.nuclear",
    "lowrank.signals": "inputs.low_rank",
    "measurement": "networks.measurement",
    "nonlinear.cloud": "decoders.gauss_newton.posterior_linearisation",
    "nonlinear.priors": "decoders.gauss_newton.priors",
    "nonlinear.recovery": "decoders.gauss_newton.search",
    "nonlinear.unrolled": "networks.jacobian",
    "numerics.rough": "numerics.operators",
    "recording.choice": "recording.models",
    "recording.study": "recording.experiment",
    "recovery": "decoders.estimate decoders.least_squares decoders.convex "
    "decoders.problem",
    "reservoir": "networks.reservoir networks.network",
    "simulations.grid": "simulations.sweep",
    "sparse.recovery": "decoders.l1",
    "sparse.signals": "inputs.sparse",
}
RENAMED = {
    "Network": "NetworkLike",
    "OfMatrix": "MatrixMeasurement",
    "OfModes": "ModalMeasurement",
    "OfRecurrence": "RecurrentMeasurement",
    "Request": "Problem",
    "Rough": "SinglePrecision",
    "measured": "as_measurement",
}


def contents(old: str) -> dict[str, Any]:
    """Return what an old module held, under the names that it had there."""
    found: dict[str, Any] = {}
    for home in MOVED[old.removeprefix("esnlib.")].split():
        found = vars(import_module(f"esnlib.{home}")) | found
    found |= {was: found[now] for was, now in RENAMED.items() if now in found}
    return {name: value for name, value in found.items() if name[0] != "_"}


class Finder:
    """Imports an old path as a module with the same contents."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, rest = name.partition(".")
        moved = package == "esnlib" and rest in MOVED
        return ModuleSpec(name, self) if moved else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(contents(module.__name__))
