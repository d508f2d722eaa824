"""Weights of networks that were built with other libraries."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from esnlib.networks import gated
from esnlib.networks.step import folded
from esnlib.numerics import checks


def reservoirpy_arguments(node: Any) -> dict[str, Any]:
    """Return the arguments of the `Reservoir` that steps as a ReservoirPy one does."""
    needed = ("W", "Win", "bias", "lr", "activation")
    missing = [name for name in needed if not hasattr(node, name)]
    kind = type(node).__name__
    if missing or kind in ("IPReservoir", "ES2N", "LocalPlasticityReservoir"):
        fault = f"no {missing[0]}" if missing else "an update rule of its own"
        raise ValueError(
            f"node is a {kind}, which has {fault}; "
            "expected a reservoirpy.nodes.Reservoir"
        )
    if any(callable(w) or w is None for w in (node.W, node.Win, node.bias)):
        raise ValueError(
            "node has not drawn its weights yet; call node.initialize(signal) or "
            "node.run(signal) first"
        )
    W, Z = (w if sparse.issparse(w) else np.asarray(w) for w in (node.W, node.Win))
    leak, bias = (
        np.broadcast_to(np.ravel(v.toarray() if sparse.issparse(v) else v), W.shape[:1])
        for v in (node.lr, node.bias)
    )
    probe = np.array([-1e6, -2.0, 0.0, 0.5, 1e6])
    image = node.activation(probe.copy())
    if np.allclose(image, np.tanh(probe), rtol=1e-6):
        return {"W": W, "Z": Z, "activation": "tanh", "leak": leak, "bias": bias}
    if not np.array_equal(image, probe):
        name = getattr(node.activation, "__name__", "another function")
        raise ValueError(
            f"node's activation is {name}; expected activation='tanh' or 'identity'"
        )
    W, Z = folded(W, Z, leak.astype(float), 1.0)
    return {"W": W, "Z": Z, "bias": leak * bias}


def torch_arguments(module: Any, nonlinearity: str | None) -> tuple[Any, ...]:
    """Return the arguments of the `Network` that steps as a PyTorch module does."""
    given = module.state_dict() if hasattr(module, "state_dict") else module
    keys = given if isinstance(given, Mapping) else ()
    name = r"(.*\.|)((?:weight|bias)_[ih][hr])(?:_l(\d+))?(_reverse)?"
    found = [match for key in keys if (match := re.fullmatch(name, str(key)))]
    if len(owners := sorted({match[1] for match in found})) != 1:
        raise ValueError(
            f"module ({type(module).__name__}) holds {owners or 'no'} recurrent "
            "weights; expected one nn.RNN, nn.GRU or nn.LSTM, or a cell or state_dict"
        )
    if owners[0]:  # what surrounds the layer may change its input
        raise ValueError(f"module is a whole model; pass its part {owners[0][:-1]!r}")
    if any(match[4] for match in found):
        raise ValueError("module is bidirectional, so no one state follows its input")
    if any(match[2] == "weight_hr" for match in found):
        raise ValueError("module is a projected LSTM; expected proj_size=0")
    arrays = {
        (int(m[3] or 0), m[2]): checks.real_array(m[0], given[m[0]]) for m in found
    }
    drives, channels = np.atleast_2d(arrays.get((0, "weight_ih"), 0)).shape[:2]
    units = np.atleast_2d(arrays.get((0, "weight_hh"), 0)).shape[1]
    layers = []
    for k in range(max(arrays)[0] + 1):
        shapes = {"weight_ih": (drives, units if k else channels)}
        shapes |= {"weight_hh": (drives, units), "bias_ih": (drives,)}
        layer = []
        for key, shape in (shapes | {"bias_hh": (drives,)}).items():
            array = arrays.get((k, key), np.zeros(drives * ("bias" in key)))
            if array.shape != shape or drives / units not in (1, 3, 4):
                raise ValueError(
                    f"{key} of layer {k} is missing or has the wrong shape; expected "
                    "the weights of an RNN, GRU or LSTM, with 1, 3 or 4 rows a unit"
                )
            by_gate = array.reshape(drives // units, units, -1)
            layer.append(by_gate.swapaxes(1, 2).copy())
        layers.append(layer)
    plain = nonlinearity or getattr(module, "nonlinearity", "tanh")
    plain = getattr(gated, checks.choice("nonlinearity", plain, ["tanh", "relu"]))
    cell = {1: plain, 3: gated.gru, 4: gated.lstm}[drives // units]
    stack, nodes = gated.Stack(cell, layers), len(layers) * units
    return stack.step, nodes * (1 + (cell is gated.lstm)), channels, stack.derivatives
