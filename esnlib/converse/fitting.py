"""A numerical search for the orthogonal network closest to a given network."""

from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from esnlib.converse.rnn import RNN, checked_rnn
from esnlib.networks.activations import ACTIVATIONS
from esnlib.numerics import checks
from esnlib.numerics.checks import Array, Seed

_STEPS = 12
_TRAINING_SEQUENCES = 24
_TEST_SEQUENCES = 200
_MAX_STATES = 16
_MAX_ITERATIONS = 80


class Fit(NamedTuple):
    """The outcome of :func:`fit_orthogonal`.

    Attributes
    ----------
    rnn : RNN
        The best orthogonal network found.
    error : float
        The relative mean squared error of its outputs, on 200 held-out sequences.

    Examples
    --------
    >>> fit_orthogonal(counterexample(1), 1, seed=0).rnn.W.tolist()
    [[1.0]]
    """

    rnn: RNN
    error: float


def counterexample(states: int, weight: float = 0.5, activation: str = "relu") -> RNN:
    r"""Return the `RNN` :math:`y[k] = \phi(w\, y[k-1] + x[k])`.

    With ReLU, an orthogonal network with the same outputs needs twice the states. With
    the sigmoid or tanh, none of any size has them (:ref:`ch-sigmoid`).

    Parameters
    ----------
    states : int
        The number of states, and of inputs and outputs.
    weight : float
        :math:`w`, strictly between 0 and 1.
    activation : {"relu", "sigmoid", "tanh"}
        The function :math:`\phi`.

    Examples
    --------
    >>> counterexample(2).W.tolist()
    [[0.5, 0.0], [0.0, 0.5]]
    """
    states = checks.integer("states", states)
    checks.fits_dense("W", states, states, "use fewer states")
    weight = checks.number("weight", weight, high=1.0, above=True, below=True)
    identity = np.eye(states)
    return RNN(weight * identity, identity, 0.0, identity, activation)


def fit_orthogonal(
    target: RNN,
    states: int,
    *,
    determinant: int = 1,
    amplitude: float = 2.0,
    starts: int = 8,
    seed: Seed = None,
) -> Fit:
    r"""Search for the orthogonal network closest to a target, and return its `Fit`.

    Minimises :math:`\sum_k \|\hat y[k] - y[k]\|^2` over an orthogonal
    :math:`W` and free :math:`F`, :math:`b` and :math:`C`, on 24 random input
    sequences of 12 steps, by the Levenberg-Marquardt method. The search is
    local: a large error does not prove that no better network exists.

    Parameters
    ----------
    target : RNN
        The network to imitate, with at most 16 inputs and 16 outputs. The fit
        has the same activation.
    states : int
        The number of states of the orthogonal network, at most 16.
    determinant : {1, -1}
        The determinant of its ``W``. No continuous path of orthogonal matrices
        joins the two signs, so each needs its own search.
    amplitude : float
        Entries of the inputs are uniform between ``-amplitude`` and ``amplitude``.
    starts : int
        The number of random starting points.
    seed : int or numpy.random.Generator, optional
        For the inputs and the starting points.

    Examples
    --------
    >>> fit = fit_orthogonal(counterexample(1), 1, seed=0)
    >>> bool(fit.error > 0.05)
    True
    """
    target = checked_rnn("target", target)
    states = checks.integer("states", states, 1, _MAX_STATES)
    if isinstance(determinant, bool) or determinant not in (1, -1):
        raise ValueError(f"determinant must be 1 or -1, got {determinant!r}")
    amplitude = checks.number("amplitude", amplitude, above=True)
    starts = checks.integer("starts", starts)
    rng = checks.generator(seed)
    channels, outputs = target.F.shape[1], len(target.C)
    for what, count in [("{} inputs", channels), ("{} outputs", outputs)]:
        checks.at_most(f"target has {what}", count, _MAX_STATES, "use a smaller one")

    # Fit in units where inputs and outputs have size 1, and convert at the end.
    train = rng.uniform(-1, 1, (_STEPS, _TRAINING_SEQUENCES, channels))
    test = amplitude * rng.uniform(-1, 1, (_STEPS, _TEST_SEQUENCES, channels))
    desired = _outputs(target, amplitude * train)
    scale = np.sqrt(np.mean(desired**2))
    if scale == 0:
        raise ValueError(
            f"target's output is zero on inputs of amplitude {amplitude:g}; "
            "there is nothing to fit"
        )
    found = []
    for _ in range(starts):
        W = np.linalg.qr(rng.standard_normal((states, states)))[0]
        W *= rng.choice([-1.0, 1.0], states)
        W[:, 0] *= determinant * np.sign(np.linalg.det(W))
        F = rng.standard_normal((states, channels))
        C = 0.1 * rng.standard_normal((outputs, states))
        start = _Iterate(W, F, np.zeros(states), C, target.activation)
        found.append(_levenberg_marquardt(start, train, desired / scale))
    best = min(found, key=lambda fit: fit.error).rnn
    rnn = RNN(best.W, best.F / amplitude, best.b, best.C * scale, best.activation)
    truth = _outputs(target, test)
    error = np.sum((_outputs(rnn, test) - truth) ** 2) / np.sum(truth**2)
    return Fit(rnn, float(error))


# The pairs of states, one for each plane in which W can rotate.
_planes = cache(lambda states: np.triu_indices(states, 1))


def _outputs(rnn: RNN, inputs: Array) -> Array:
    """Return the outputs for a batch of shape ``(time, sequences, inputs)``."""
    return rnn._history(inputs) @ rnn.C.T


@dataclass(frozen=True, eq=False)
class _Iterate(RNN):
    """An `RNN` whose constructor skips the checks and copies, for speed."""

    def moved(self, step: Array) -> "_Iterate":
        """Add ``step`` to the weights; a Cayley transform keeps W orthogonal."""
        states = len(self.W)
        i, j, k = accumulate([states * (states - 1) // 2, self.F.size, states])
        angles, F, b, C = step[:i], step[i:j], step[j:k], step[k:]
        half = np.zeros((states, states))
        half[_planes(states)] = angles / 2
        half = half - half.T
        identity = np.eye(states)
        return _Iterate(
            np.linalg.solve(identity - half, (identity + half) @ self.W),
            self.F + F.reshape(self.F.shape),
            self.b + b,
            self.C + C.reshape(self.C.shape),
            self.activation,
        )

    def jacobian(self, inputs: Array, hidden: Array) -> Array:
        """Differentiate the outputs of ``moved(step)`` at ``step = 0``.

        ``hidden`` holds the states. The result has a row for each weight, over
        (time, outputs, sequences).
        """
        steps, sequences, channels = inputs.shape
        outputs, states = self.C.shape
        before = np.concatenate([0 * hidden[:1], hidden[:-1]]) @ self.W.T
        z, recurrent = before + inputs @ self.F.T + self.b, before.mT
        rows, columns = _planes(states)
        angles, units = np.arange(len(rows)), np.arange(states)
        feeds = np.arange(self.F.size)
        inner = len(rows) + self.F.size + states

        # dh is the derivative of the states by the weights of W, F and b. With the
        # states first, a step of the recurrence is one matrix product.
        dh = np.zeros((steps, states, inner, sequences))
        dh[:, rows, angles] = recurrent[:, columns]
        dh[:, columns, angles] = -recurrent[:, rows]
        dh[:, feeds // channels, len(rows) + feeds] = inputs.mT[:, feeds % channels]
        dh[:, units, inner - states + units] = 1.0
        slopes = ACTIVATIONS[self.activation].slope(z).mT[:, :, None].copy()
        flat = dh.reshape(steps, states, -1)
        for k in range(steps):
            if k:
                flat[k] += self.W.dot(flat[k - 1])
            dh[k] *= slopes[k]

        jacobian = np.zeros((inner + self.C.size, steps, outputs, sequences))
        read = (self.C @ flat).reshape(steps, outputs, inner, sequences)
        jacobian[:inner] = read.transpose(2, 0, 1, 3)
        by_state = hidden.transpose(2, 0, 1)
        for output in range(outputs):
            jacobian[inner + output * states + units, :, output] = by_state
        return jacobian.reshape(len(jacobian), -1)


def _levenberg_marquardt(net: _Iterate, inputs: Array, desired: Array) -> Fit:
    """Minimise the squared error. SciPy's cannot reparametrise W at every step."""

    def evaluate(net: _Iterate) -> tuple[Array, Array]:
        hidden = net._history(inputs)
        return hidden, (hidden @ net.C.T - desired).mT.ravel()

    hidden, residual = evaluate(net)
    loss, damping = residual @ residual, float(residual.size)
    for _ in range(_MAX_ITERATIONS):
        jacobian = net.jacobian(inputs, hidden)
        gram, gradient = jacobian @ jacobian.T, jacobian @ residual
        for _ in range(12):
            step = np.linalg.solve(gram + damping * np.eye(len(gram)), -gradient)
            trial = net.moved(step)
            hidden, residual = evaluate(trial)
            if residual @ residual < loss:
                break
            damping *= 4
        else:
            break
        net, damping = trial, max(damping / 4, 1e-8)
        previous, loss = loss, residual @ residual
        if loss > (1 - 1e-4) * previous or loss < 1e-24 * residual.size:
            break
    return Fit(net, float(loss / desired.size))
