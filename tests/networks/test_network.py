"""A network that is given by its step alone."""

import pickle
from copy import deepcopy
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import esnlib as esn

W, Z = np.hsplit(np.random.default_rng(0).normal(size=(30, 32)) / 6, [30])
SIGNAL = esn.sparse.random_signal(25, 2, 3, seed=0)


def product(states, rows):
    return np.sin(states @ W.T + rows @ Z.T) * (1 + rows[:, :1] / 4)


def product_derivatives(states, rows):
    total, gate = states @ W.T + rows @ Z.T, 1 + rows[:, :1] / 4
    slopes = (np.cos(total) * gate)[:, :, None]
    return slopes * W, slopes * Z + np.sin(total)[:, :, None] * [0.25, 0]


def affine(states, rows):
    return states @ W.T + rows @ Z.T + 0.1


def replaced_on_the_instance():
    net = esn.Reservoir(W, Z)
    assert net.is_linear and net.matrix(3).any()
    net.step = lambda state, drive: np.sin(W @ state + drive)
    return net


def borrowed_from_another():
    net = esn.Reservoir(W.T, Z)
    net.step = esn.Reservoir(W, Z[::-1], "tanh").step
    return net


class Squashed(esn.Reservoir):
    def step(self, state, drive):
        return np.tanh(super().step(state, drive) + esn.Reservoir.step(self, state, 0))


NONLINEAR = {
    "numerical": lambda: esn.Network(product, 30, 2),
    "exact": lambda: esn.Network(product, 30, 2, product_derivatives).scrambled(),
    "instance": replaced_on_the_instance,
    "borrowed": borrowed_from_another,
    "subclass": lambda: Squashed(W / 2, Z),
}


def test_run_is_the_plain_recurrence():
    net, state, states = esn.Network(product, 30, 2), np.ones((1, 30)), []
    for row in SIGNAL:
        states.append(state := product(state, row[None]))
    assert_allclose(net.run(SIGNAL, np.ones(30)), np.vstack(states))
    assert_allclose(net.final_state(SIGNAL), net.run(SIGNAL)[-1])


@pytest.mark.parametrize("kind", ["borrowed", "subclass"])
def test_a_replaced_step_keeps_the_networks_own_input_weights(kind):
    state = np.zeros(30)
    for row in SIGNAL:
        state = np.tanh(W @ state + Z @ row)
    assert_allclose(NONLINEAR[kind]().final_state(SIGNAL), state)


def test_a_reservoir_hands_out_copies_of_its_parameters():
    net = esn.Reservoir(W, Z, "tanh", leak=0.5, bias=0.1)
    before = net.final_state(SIGNAL)
    assert (net.activation, net.leak[0], net.bias[0]) == ("tanh", 0.5, 0.1)
    for array in (net.W, net.Z, net.leak, net.bias):
        array[:] = 0
    assert_allclose(net.final_state(SIGNAL), before)


def test_a_step_that_is_put_back_is_exact_again(monkeypatch):
    original = esn.Reservoir.step
    monkeypatch.setattr(esn.Reservoir, "step", lambda self, x, drive: np.sin(x + drive))
    assert "own step" in repr(net := esn.Reservoir(W, Z))
    monkeypatch.setattr(esn.Reservoir, "step", original)
    assert repr(net) == "<Reservoir: 30 nodes, 2 channels, linear>"


def test_a_step_may_work_in_place():
    def step(states, rows):
        states += rows
        return states

    assert esn.Network(step, 1, 1).run([1, 2, 3]).ravel().tolist() == [1, 3, 6]


@pytest.mark.parametrize("steps", [5, 40])
@pytest.mark.parametrize("kind", NONLINEAR)
def test_the_jacobian_is_that_of_the_final_state(kind, steps):
    net, signal = NONLINEAR[kind](), np.cos(np.arange(2 * steps)).reshape(steps, 2)
    moves = 1e-6 * np.eye(signal.size).reshape(-1, steps, 2)
    slopes = [net.final_state(signal + e) - net.final_state(signal - e) for e in moves]
    expected = np.transpose(slopes) / 2e-6
    assert_allclose(esn.nonlinear.jacobian(net, signal), expected, atol=1e-6)


@pytest.mark.parametrize("kind", NONLINEAR)
def test_a_nonlinear_step_is_decoded_and_says_what_it_is(kind):
    net = NONLINEAR[kind]()
    assert "nonlinear" in repr(net)
    with pytest.raises(ValueError, match="use recover_nonlinear"):
        esn.recover_sparse(net, np.ones(30), 25)
    result = esn.recover_nonlinear(net, net.final_state(SIGNAL), 25)
    assert esn.relative_mse(result.signal, SIGNAL) < 1e-6


def test_an_affine_step_has_all_that_a_linear_reservoir_has():
    net, twin = esn.Network(affine, 30, 2), esn.Reservoir(W, Z, bias=0.1)
    assert repr(net) == "<Network: 30 nodes, 2 channels, linear>"
    assert_allclose(net.matrix(9), twin.matrix(9), atol=1e-12)
    result = esn.recover_sparse(net, twin.final_state(SIGNAL), 25)
    assert esn.relative_mse(result.signal, SIGNAL) < 1e-6
    half = esn.Network(lambda x, s: x / 2 + s, 1, 1)
    assert_allclose(esn.memory_curve(half, 3), 0.75 / 4 ** np.arange(3))


@pytest.mark.parametrize(
    ("step", "derivatives", "message"),
    [
        (lambda x, s: W @ x + Z @ s, None, r"step must return \(4, 30\)"),
        (lambda x, s: x[0], None, r"returned shape \(30,\)"),
        (lambda x, s: x - x.mean(axis=0), None, "mixes the members of a batch"),
        (None, None, "not callable"),
        (affine, lambda x, s: (W, Z), r"derivatives.* expected \(1, "),
        (affine, lambda x, s: W[None], "must return a pair"),
        (affine, product_derivatives, "disagree with finite differences"),
    ],
)
def test_a_wrong_step_is_refused_at_once(step, derivatives, message):
    with pytest.raises(ValueError, match=message):
        esn.Network(step, 30, 2, derivatives)


@pytest.mark.parametrize(("nodes", "steps"), [(30, 20), (30, 50_000), (1200, 500)])
def test_an_operator_that_has_been_used_can_be_pickled(nodes, steps):
    operator = esn.Reservoir.random(nodes, 2, seed=0).operator(steps)
    state = operator @ np.ones(2 * steps)
    assert_allclose(pickle.loads(pickle.dumps(operator)) @ np.ones(2 * steps), state)


@pytest.mark.parametrize(
    "make",
    [
        lambda: esn.Reservoir.random(30, 2, seed=0).scrambled(),
        lambda: esn.Reservoir(W, Z, "tanh", leak=0.5, bias=0.1),
        *(NONLINEAR[kind] for kind in ("exact", "borrowed", "subclass")),
    ],
)
@pytest.mark.parametrize("clone", [lambda n: pickle.loads(pickle.dumps(n)), deepcopy])
def test_a_network_that_has_been_used_can_be_copied(make, clone):
    net = make()
    result = esn.recover_nonlinear(net, net.final_state(SIGNAL), 25)
    twin = clone(net)
    assert repr(twin) == repr(net)
    assert_allclose(twin.run(result.signal), net.run(result.signal))


def test_any_object_with_the_products_is_an_operator():
    """PyLops's operators are of this kind: they do not derive from SciPy's."""
    A = esn.Reservoir.random(30, 2, seed=0).matrix(25)
    operator = SimpleNamespace(shape=A.shape, matvec=A.dot, rmatvec=A.T.dot)
    result = esn.recover_sparse(operator, A @ SIGNAL.ravel(), 25)
    assert esn.relative_mse(result.signal, SIGNAL) < 1e-6
