"""The disturbance that ``make perturbed`` applies."""

import numpy as np
import pytest

import esnlib as esn
from booktools import perturb


@pytest.fixture
def under(monkeypatch):
    def call(pattern, function):
        monkeypatch.setenv("PERTURB", str(pattern))
        with perturb.if_asked():
            return function()

    return call


def test_a_draw_moves_in_its_last_digits_and_repeats(under):
    plain, first, again, other = (
        under(pattern, lambda: esn.Reservoir.random(200, seed=0).Z)
        for pattern in (0, 1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert np.mean(first != plain) > 0.5 and np.mean(first != other) > 0.5
    np.testing.assert_allclose(first, plain, rtol=2e-15)


def test_single_precision_products_move_too(under):
    A = np.arange(1.0, 401).reshape(20, 20) / 7
    net, x = esn.Reservoir(np.eye(20), A), np.ones((1, 20), np.float32)
    plain, moved = (
        under(pattern, lambda: net.measurement(1).operator().forward(x))
        for pattern in (0, 1)
    )
    assert 0 < np.abs(moved / plain - 1).max() < 2e-6


def test_zeros_and_whole_numbers_stay():
    assert perturb.disturbed(np.array([0, np.inf]), 1).tolist() == [0, np.inf]
    assert perturb.disturbed(np.arange(3), 1).tolist() == [0, 1, 2]


def test_a_narrow_escape_from_the_cap_is_a_warning(under):
    net = esn.Reservoir.random(60, seed=0)
    state = net.final_state(esn.sparse.random_signal(200, 1, 5, seed=0))

    def solve(**cap):
        return under(1, lambda: esn.recover_sparse(net, state, 200, **cap))

    needed = solve().iterations
    with pytest.warns(esn.ConvergenceWarning, match=f"used {needed} of"):
        solve(max_iter=needed + 5)
