"""The echo state network: a `Network` whose step is given by weight matrices."""

from functools import update_wrapper
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from esnlib.networks import importers
from esnlib.networks.network import MAX_NODES, Network, checked
from esnlib.networks.step import Step, WeightStep, as_step
from esnlib.numerics import checks, spectra
from esnlib.numerics.checks import Array, Seed
from esnlib.numerics.spectra import Modes

_ACTIVATIONS = ("linear", "tanh")
_SPECTRA = {"repelling": spectra.haar_phases, "independent": spectra.independent_phases}


class _BindsToWeights:
    """A method that, on an instance, is the `WeightStep` with its exact formulas."""

    def __init__(self, method: Any) -> None:
        self._method = method
        update_wrapper(self, method)

    def __call__(self, net: "Reservoir", state: Array, drive: Array) -> Array:
        return self._method(net, state, drive)

    def __get__(self, net: "Reservoir | None", owner: type | None = None) -> Any:
        return self if net is None else net._weight_step


class Reservoir(Network):
    r"""An echo state network with :math:`M` nodes and :math:`L` input channels.

    .. math:: x[n] = (1 - a) x[n-1] + a f(W x[n-1] + Z s[n] + b + e[n])

    It is a `Network`, and has its methods too: `run`, `matrix`, `scrambled` and others.
    `random` takes up to 100,000 nodes, and a window up to :math:`2^{25}` values.
    `W`, `run` and `matrix` refuse a result of more than 1 GiB.

    Parameters
    ----------
    W : array_like or sparse matrix of shape (nodes, nodes)
        The recurrent weights: any real matrix. It is copied.
    Z : array_like or sparse matrix of shape (nodes, channels) or (nodes,)
        The input weights. They are copied.
    activation : {"linear", "tanh"}
        The function :math:`f`.
    leak : float or array_like of shape (nodes,)
        The leak rate :math:`a`, above 0 and at most 1.
    bias : float or array_like of shape (nodes,)
        The bias :math:`b`. Decoders allow for what it adds to the state.

    Examples
    --------
    >>> import esnlib as esn
    >>> net = esn.Reservoir([[0.5]], [[1.0]])
    >>> net.run([1.0, 0.0, 0.0]).ravel()
    array([1.  , 0.5 , 0.25])
    >>> net.matrix(3)
    array([[0.25, 0.5 , 1.  ]])
    >>> esn.Reservoir.from_modes([0.5j], [1.0]).final_state([4.0, 1.0])
    array([1., 2.])
    >>> esn.Reservoir.random(nodes=100, channels=3, seed=0).scrambled()
    <Reservoir: 100 nodes, 3 channels, linear, scrambled>
    """

    def __init__(
        self,
        W: Any,
        Z: Any,
        activation: str = "linear",
        *,
        leak: ArrayLike = 1.0,
        bias: ArrayLike = 0.0,
    ) -> None:
        if sparse.issparse(W):
            W = sparse.csr_array(W, copy=True)
            if W.nnz:
                W.data = checks.real_array("W", W.data, ("stored entry",))
            W = W.astype(float)
        else:
            W = checks.real_array("W", W).copy()
        nodes = checks.shaped("W", W, ("nodes", "nodes")).shape[0]
        Z = Z.toarray() if sparse.issparse(Z) else Z
        Z = checks.array("Z", Z, (nodes, "channels"), (nodes,))
        self._assemble(W, Z.reshape(nodes, -1).copy(), activation, leak, bias)

    def _assemble(
        self,
        W: Any,
        Z: Array,
        activation: str = "linear",
        leak: ArrayLike = 1.0,
        bias: ArrayLike = 0.0,
    ) -> Self:
        self._nodes, self._channels = Z.shape
        checks.choice("activation", activation, _ACTIVATIONS)
        leaks, biases = _per_node("leak", leak, len(Z)), _per_node("bias", bias, len(Z))
        if not 0 < leaks.min() <= leaks.max() <= 1:
            raise ValueError(f"leak must be above 0 and at most 1, got {leak!r}")
        self._weight_step = WeightStep(W, Z, activation, leaks, biases)
        return self

    @classmethod
    def random(
        cls,
        nodes: int,
        channels: int = 1,
        *,
        radius: float = 1.0,
        spectrum: str = "repelling",
        activation: str = "linear",
        leak: ArrayLike = 1.0,
        bias: ArrayLike = 0.0,
        seed: Seed = None,
    ) -> Self:
        r"""Draw a network whose ``W`` is ``radius`` times a random rotation.

        The entries of ``Z`` are independent :math:`N(0, 1/M)`. No rotation of the
        state changes that law, so a linear network's ``W`` is taken block diagonal,
        one :math:`2 \times 2` rotation for each pair of eigenvalues. With ``"tanh"``
        such pairs would never interact, and ``W`` is dense.

        Parameters
        ----------
        nodes, channels : int
            :math:`M` and :math:`L`. An odd :math:`M` has one real eigenvalue.
        radius : float
            The modulus of every eigenvalue, above 0 and at most 1.
        spectrum : {"repelling", "independent"}
            The eigenphases of a Haar-distributed rotation, or independent uniform
            phases with their conjugates, as the theorems assume.
        activation, leak, bias
            As in the constructor.
        seed : int or numpy.random.Generator, optional
            For both ``W`` and ``Z``.
        """
        nodes = checks.integer("nodes", nodes, high=MAX_NODES)
        channels = checks.integer("channels", channels)
        radius = checks.number("radius", radius, high=1.0, above=True)
        checks.choice("spectrum", spectrum, list(_SPECTRA))
        checks.choice("activation", activation, _ACTIVATIONS)
        checks.fits_dense("Z", nodes, channels, "use fewer nodes or channels")
        if activation == "tanh":
            checks.fits_dense("a tanh network's W", nodes, nodes, "use fewer nodes")
        rng = checks.named_rng(seed, "network")
        phases = _SPECTRA[spectrum](nodes, rng)
        values = radius * np.r_[np.exp(1j * phases), np.ones(nodes % 2)]
        Z = rng.standard_normal((nodes, channels))
        Z /= np.sqrt(nodes)
        W: Any = Modes(values, len(phases))
        if activation == "tanh":
            frame = spectra.haar_frame(nodes, rng)
            W = frame @ (W @ frame.T)
        return cls.__new__(cls)._assemble(W, Z, activation, leak, bias)

    @classmethod
    def from_modes(cls, eigenvalues: ArrayLike, B: ArrayLike) -> Self:
        r"""Build a linear network from complex modes that do not interact.

        .. math:: h[n] = \lambda \circ h[n-1] + B s[n], \qquad
                  x = (\operatorname{Re} h, \operatorname{Im} h)

        It has two nodes for each mode, and a fast operator at any size.

        Parameters
        ----------
        eigenvalues : array_like of shape (modes,)
            The complex numbers :math:`\lambda`, without their conjugates.
        B : array_like of shape (modes, channels) or (modes,)
            The complex input weights.
        """
        values, B = _complex_array("eigenvalues", eigenvalues), _complex_array("B", B)
        count = len(checks.shaped("eigenvalues", values, ("modes",)))
        checks.shaped("B", B, (count, "channels"), (count,))
        order = np.arange(2 * count).reshape(count, 2).T.ravel()
        frame = sparse.eye_array(2 * count, format="csr")[order]
        Z = np.concatenate([B.real, B.imag]).reshape(2 * count, -1)
        return cls.__new__(cls)._assemble(Modes(values, count, frame), Z)

    @classmethod
    def from_reservoirpy(cls, node: Any) -> Self:
        r"""Copy an initialised ``reservoirpy.nodes.Reservoir``.

        With ``activation="tanh"`` it keeps its weights, leak and bias. With
        ``"identity"``, the only other one, the leak rate :math:`a` is folded into the
        others: :math:`(1 - a) I + a W`, :math:`a W_\mathrm{in}` and :math:`a b`. The
        node's present state is not copied. A channel that reaches no node gives a
        ``UserWarning``.
        """
        net = cls(**importers.reservoirpy_arguments(node))
        if unused := np.flatnonzero(~net.Z.any(axis=0)).tolist():
            checks.warn(
                f"channel {', '.join(map(str, unused))} reaches no node and cannot "
                "be recalled; raise the reservoir's input_connectivity"
            )
        return net

    @property
    def activation(self) -> str:
        """``"linear"`` or ``"tanh"``."""
        return self._weight_step.activation

    @property
    def leak(self) -> Array:
        """The leak of each node, as a new ``(nodes,)`` array."""
        return self._weight_step.leak.copy()

    @property
    def bias(self) -> Array:
        """The bias of each node, as a new ``(nodes,)`` array."""
        return self._weight_step.bias.copy()

    @property
    def W(self) -> Array:
        """The recurrent weights, as a new dense ``(nodes, nodes)`` array."""
        W = self._weight_step.dense()
        return W.copy() if W is self._weight_step.W else W

    @property
    def Z(self) -> Array:
        """The input weights, as a new ``(nodes, channels)`` array."""
        return self._weight_step.Z.copy()

    @property
    def eigenvalues(self) -> Array:
        """The eigenvalues of ``W``, complex, of shape ``(nodes,)``."""
        step = self._weight_step
        if isinstance(W := step.modal_weights[0] if step.plain else step.W, Modes):
            return W.eigenvalues
        return np.linalg.eigvals(self.W).astype(complex)

    @property
    def radius(self) -> float:
        """The spectral radius, the largest modulus of an eigenvalue of ``W``."""
        # Rounded, so that an orthogonal W has radius 1 and not 1 - 1e-16.
        return float(f"{np.abs(self.eigenvalues).max():.13g}")

    @_BindsToWeights
    def step(self, state: Array, drive: Array) -> Array:  # type: ignore[override]
        """Return the next state, given the last one and the drive ``Z @ row``.

        Override it in a subclass, and `run`, `final_state`, `linearised` and the
        decoders all follow. It then gets one state at a time, and is differentiated
        numerically; a `Network`, whose step takes a batch, is much faster.
        """
        return self._weight_step(state, drive)

    @property
    def _current_step(self) -> Step:
        return as_step(self.step, self._weight_step.Z)

    def linearised(self) -> "Reservoir":
        r"""Return the linearisation about the fixed point, with no leak or bias.

        With :math:`D` the slopes of :math:`f` at the fixed point for zero input,
        its weights are :math:`(1 - a) I + a D W` and :math:`a D Z`. For a linear
        network it is exact, but for what the bias adds. Scrambling is kept.
        """
        return linearised(self)


def linearised(net: Network) -> Reservoir:
    """Return `Reservoir.linearised` for any kind of network."""
    if isinstance(net, Reservoir) and net._current_step.plain:
        return net
    linear = Reservoir.__new__(Reservoir)._assemble(*net._current_step.linear_weights())
    linear._sign_keys = net._sign_keys
    return linear


def fading(net: Network) -> Reservoir:
    """Return `linearised` of a linear network, unless it never forgets an input."""
    net = linearised(checked(net, linear=True))
    if net.radius > 1 - 1e-12:  # that of an orthogonal W can be computed a little short
        raise ValueError(
            f"net has spectral radius {net.radius:g}, so old inputs never fade; "
            "expected a radius below 1, as in Reservoir.random(..., radius=0.95)"
        )
    return net


def _per_node(name: str, value: ArrayLike, nodes: int) -> Array:
    array = checks.real_array(name, value, ("node", "column"))
    return np.full(nodes, checks.shaped(name, array, (), (nodes,)))


def _complex_array(name: str, value: Any) -> Array:
    real, imag = (checks.real_array(name, part(value)) for part in (np.real, np.imag))
    return real + 1j * imag


def add_noise(state: ArrayLike, noise: float, *, seed: Seed = None) -> Array:
    r"""Return ``state`` plus a vector :math:`e` of random direction and fixed length.

    Parameters
    ----------
    state : array_like of shape (nodes,)
        The state without noise.
    noise : float
        The length :math:`\|e\|_2`: the value to hand to recovery as ``noise``.
    seed : int or numpy.random.Generator, optional
        For the direction.

    Examples
    --------
    >>> import numpy as np
    >>> import esnlib as esn
    >>> round(float(np.linalg.norm(esn.add_noise(np.zeros(5), 0.01, seed=0))), 12)
    0.01
    """
    state = checks.real_array("state", state, ("entry", "column"))
    noise = checks.number("noise", noise)
    direction = checks.named_rng(seed, "state noise").standard_normal(state.shape)
    return state + noise / np.linalg.norm(direction) * direction
