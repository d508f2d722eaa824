"""A recurrent network with a bias, a nonlinearity and a read-out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from esnlib.networks.step import WeightStep
from esnlib.numerics import checks
from esnlib.numerics.checks import Array


@dataclass(frozen=True, eq=False, init=False, repr=False)
class RNN:
    r"""A recurrent network that maps a sequence of inputs to one of outputs.

    .. math::

        h[k] = \phi(W h[k-1] + F x[k] + b), \qquad y[k] = C h[k], \qquad h[-1] = 0.

    The parameters are copied and kept as read-only attributes of the same names.

    Parameters
    ----------
    W : array_like, shape (states, states)
        Transition matrix. A number stands for a 1 x 1 matrix, here and below.
    F : array_like, shape (states, inputs)
        Input matrix. A 1-D array is one input.
    b : array_like, shape (states,)
        Bias. A number is given to every state.
    C : array_like, shape (outputs, states)
        Output matrix. A 1-D array is one output.
    activation : {"relu", "sigmoid", "tanh"}
        :math:`\phi(z)` is :math:`\max(z, 0)`, :math:`1 / (1 + e^{-z})` or
        :math:`\tanh z`.

    Examples
    --------
    >>> import esnlib as esn
    >>> rnn = esn.RNN(W=0.5, F=1.0, b=0.0, C=1.0)
    >>> rnn.run([1.0, 0.0, 0.0, -1.0]).ravel().tolist()
    [1.0, 0.5, 0.25, 0.0]
    """

    W: Array
    F: Array
    b: Array
    C: Array
    activation: str

    def __init__(
        self,
        W: ArrayLike,
        F: ArrayLike,
        b: ArrayLike,
        C: ArrayLike,
        activation: str = "relu",
    ) -> None:
        checks.choice("activation", activation, ("relu", "sigmoid", "tanh"))
        W = square_matrix("W", W)
        states = len(W)
        F = np.atleast_1d(checks.real_array("F", F))
        feed = checks.shaped("F", F, (states, "inputs"), (states,)).reshape(states, -1)
        C = np.atleast_1d(checks.real_array("C", C))
        read = np.atleast_2d(checks.shaped("C", C, ("outputs", states), (states,)))
        b = checks.real_array("b", b, ("entry", "column"))
        b = checks.vector("b", np.full(states, b) if b.ndim == 0 else b, states)
        for name, array in {"W": W, "F": feed, "b": b, "C": read}.items():
            object.__setattr__(self, name, array.copy())
            getattr(self, name).flags.writeable = False
        object.__setattr__(self, "activation", activation)

    def __repr__(self) -> str:
        return (
            f"RNN(states={self.states}, inputs={self.F.shape[1]}, "
            f"outputs={self.C.shape[0]}, activation={self.activation!r})"
        )

    @property
    def states(self) -> int:
        """The number of hidden states."""
        return len(self.W)

    def hidden(self, inputs: ArrayLike) -> Array:
        """Return the hidden states :math:`h[k]`, of shape ``(time, states)``.

        ``inputs`` has shape ``(time, inputs)``, oldest row first; a 1-D array is one
        input.
        """
        inputs = checks.signal("inputs", inputs, self.F.shape[1])
        with np.errstate(over="ignore", invalid="ignore"):
            history = self._history(inputs[:, None])[:, 0]
        finite = np.isfinite(history).all(axis=1)
        if not finite.all():
            raise ValueError(
                f"the state overflows at row {np.argmin(finite)} of inputs; "
                f"W has norm {np.linalg.norm(self.W, 2):.6g}, "
                "and a norm above 1 lets the state grow exponentially"
            )
        return history

    def run(self, inputs: ArrayLike) -> Array:
        """Return the outputs ``hidden(inputs) @ C.T``, of shape ``(time, outputs)``."""
        return self.hidden(inputs) @ self.C.T

    def _history(self, inputs: Array) -> Array:
        """Return the states for unchecked ``(time, sequences, inputs)`` inputs."""
        step = WeightStep(self.W, self.F, self.activation, np.ones(1), self.b)
        return np.array(list(step.trajectory(inputs)))


def square_matrix(name: str, value: ArrayLike) -> Array:
    """Return a square matrix; a single number is 1 x 1."""
    array = checks.real_array(name, value)
    square = array.reshape(1, 1) if array.shape in [(), (1,)] else array
    return checks.shaped(name, square, ("states", "states"))


def checked_rnn(name: str, value: object) -> RNN:
    """Return ``value`` if it is an :class:`RNN`."""
    return checks.instance(name, value, RNN, "an esnlib.RNN")
