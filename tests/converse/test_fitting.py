import numpy as np
import pytest

import esnlib as esn
from esnlib.converse import counterexample, fit_orthogonal
from esnlib.converse.fitting import _Iterate, _outputs


@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
def test_the_jacobian_matches_finite_differences(activation):
    rng = np.random.default_rng(0)
    W = np.linalg.qr(rng.standard_normal((4, 4)))[0]
    F, b, C, x = (rng.standard_normal(s) for s in [(4, 2), 4, (3, 4), (6, 5, 2)])
    net = _Iterate(W, F, b, C, activation)
    jacobian = net.jacobian(x, net._history(x))
    for row, step in zip(jacobian, 1e-6 * np.eye(len(jacobian)), strict=True):
        difference = _outputs(net.moved(step), x) - _outputs(net.moved(-step), x)
        np.testing.assert_allclose(row, difference.mT.ravel() / 2e-6, atol=1e-6)


@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
@pytest.mark.parametrize("sign", [1, -1])
def test_an_orthogonal_target_is_found(activation, sign):
    target = esn.RNN(sign, 0.7, -0.1, 3.0, activation)
    assert fit_orthogonal(target, 1, determinant=sign, seed=0).error < 1e-12


@pytest.mark.parametrize("sign", [1, -1])
def test_the_fit_is_orthogonal_and_its_error_holds_on_other_inputs(sign):
    target = counterexample(2)
    rnn, error = fit_orthogonal(target, 2, determinant=sign, starts=3, seed=0)
    np.testing.assert_allclose(rnn.W.T @ rnn.W, np.eye(2), atol=1e-12)
    assert np.linalg.det(rnn.W) == pytest.approx(sign)
    batch = np.random.default_rng(1).uniform(-2, 2, (300, 12, 2))
    got, wanted = (np.array([net.run(x) for x in batch]) for net in (rnn, target))
    measured = np.sum((got - wanted) ** 2) / np.sum(wanted**2)
    assert error == pytest.approx(measured, rel=0.2)
    assert error > 0.1


def test_the_error_does_not_depend_on_units():
    errors = [
        fit_orthogonal(counterexample(1), 1, amplitude=amplitude, seed=0).error
        for amplitude in (1e-6, 1e6)
    ]
    assert errors[0] == pytest.approx(errors[1], rel=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"states": 17}, "states"),
        ({"determinant": 0}, "determinant"),
        ({"amplitude": 0}, "amplitude"),
        ({"starts": 0}, "starts"),
        ({"target": counterexample(17)}, "past the limit of 16"),
        ({"target": esn.RNN(0.5, 1, -10, 1)}, "nothing to fit"),
    ],
)
def test_bad_searches_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        fit_orthogonal(**{"target": counterexample(1), "states": 1} | change)


@pytest.mark.parametrize("weight", [0, 1, 1.5])
def test_the_counterexample_is_contractive(weight):
    with pytest.raises(ValueError, match="weight"):
        counterexample(1, weight)
