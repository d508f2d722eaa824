"""A result that is wrong says so, and one that is right does not cry wolf."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import esnlib as esn
from benchmarks import awkward

random = esn.Reservoir.random
DECODERS = [
    esn.recover_sparse,
    esn.recover_low_rank,
    esn.recover_bayes,
    esn.recover_factored,
    esn.recover_gaussian,
    esn.recover_nonlinear,
]
quietly = pytest.mark.filterwarnings("ignore::esnlib.ConvergenceWarning")


@pytest.mark.slow
def test_few_runs_of_the_awkward_grid_mislead():
    runs = [run for name in awkward.DECODERS for run in awkward.runs(name, 5000, 7)]
    counts = awkward.tally(runs)
    assert counts["wrong"] > len(runs) / 3
    # The full grid, in the benchmarks, holds 2%. A sample needs room for chance.
    assert counts["misleading"] <= 0.035 * len(runs)


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("decode", DECODERS)
def test_an_easy_problem_gives_no_warning(decode, noise):
    signal = np.zeros((40, 4))
    signal[[3, 20]] = np.outer([1, -2], [1, 2, -1, 1])  # sparse, and of rank 1
    if decode is esn.recover_gaussian:
        signal = np.outer(np.cos(np.arange(40) / 9), [1, 2, -1, 1])
    net = random(110, 4, seed=0).scrambled()
    noise *= np.linalg.norm(state := net.final_state(signal))
    with warnings.catch_warnings(action="error"):
        result = decode(net, esn.add_noise(state, noise, seed=0), 40, noise=noise)
    assert esn.relative_mse(result.signal, signal) < 0.02
    assert result.determined and result.horizon == 40 and "horizon" not in repr(result)


@quietly
@pytest.mark.parametrize(
    ("dtype", "noise", "floor"),
    [(np.float64, 0, 2**-52), (np.float32, 0, 2**-23), (np.float64, 1e-3, 1e-3)],
)
@pytest.mark.parametrize("decode", DECODERS)
def test_the_horizon_is_where_the_trace_meets_the_floor(decode, dtype, noise, floor):
    net, signal = random(100, radius=0.5, seed=0), np.eye(90)[-1]
    state = net.final_state(signal).astype(dtype)
    with pytest.warns(esn.FaintInputWarning, match="rows 0 to"):
        result = decode(net, state, 90, noise=noise, max_iter=30)
    assert result.horizon == pytest.approx(-np.log2(floor), abs=3)
    assert f"horizon {result.horizon}" in repr(result) and not result.determined


@pytest.mark.parametrize("decode", DECODERS)
def test_independent_measurements_count_and_not_nodes(decode):
    """These 200 nodes are twenty copies of the same ten."""
    A = np.tile(random(10, 2, seed=0).matrix(30), (20, 1))
    signal = np.random.default_rng(0).normal(size=60)
    with pytest.warns(UserWarning, match="against 10 independent|not converged"):
        assert not decode(A, A @ signal, 30).determined


def test_as_many_nodes_as_unknowns_cannot_confirm_the_noise():
    net, signal = random(60, 2, seed=0), esn.sparse.random_signal(30, 2, 4, seed=0)
    state = esn.add_noise(net.final_state(signal), 0.3, seed=0)
    with pytest.warns(esn.UnderdeterminedWarning, match="60 free parameters"):
        assert "underdetermined" in repr(esn.recover_sparse(net, state, 30))


@pytest.mark.parametrize(
    ("nodes", "radius", "noise", "right"),
    [
        (200, 1, 0, False),
        (400, 1, 0, True),
        (400, 1, 0.2, False),
        (800, 1, 0.01, True),
        (800, 0.8, 0, False),
    ],
)
def test_least_squares_warns_exactly_when_it_is_wrong(nodes, radius, noise, right):
    """The noise is not stated. At 400 nodes it leaves no residual either."""
    net = random(nodes, 4, radius=radius, seed=0)
    state = net.final_state(signal := np.random.default_rng(0).normal(size=(100, 4)))
    state = esn.add_noise(state, noise * np.linalg.norm(state), seed=0)
    with warnings.catch_warnings(record=True, action="always") as caught:
        found = esn.recover_least_squares(net, state.astype(np.float32), 100)
    assert (esn.relative_mse(found, signal) < 0.05) == right == (not caught)


def test_least_squares_warns_of_two_inputs_that_leave_one_trace():
    A = np.random.default_rng(0).normal(size=(400, 100))
    A[:, 3] = A[:, 4]
    with pytest.warns(esn.UnderdeterminedWarning, match="against 99 independent"):
        assert esn.recover_least_squares(A, A[:, 3], 100)[4, 0] == pytest.approx(0.5)


def test_a_shrunken_low_rank_estimate_is_judged_by_the_size_of_the_input():
    right = flagged = 0
    for seed in range(10):
        net = random(160, 4, seed=seed).scrambled()
        signal = esn.lowrank.random_signal(40, 4, 1, basis="gaussian", seed=seed)
        noise = 0.18 * np.linalg.norm(state := net.final_state(signal))
        state = esn.add_noise(state, noise, seed=seed)
        result = esn.recover_low_rank(net, state, 40, noise)
        right += 0.01 < esn.relative_mse(result.signal, signal) < 0.05
        flagged += not result.determined
    assert right >= 8 and flagged <= 2


def test_a_time_course_that_the_network_cannot_see_is_flagged():
    net = esn.statespace.legendre(120, 40, channels=6)
    signal = esn.lowrank.random_signal(40, 6, 1, basis="gaussian", seed=0)
    with pytest.warns(esn.UnderdeterminedWarning, match="undetermined"):
        result = esn.recover_factored(net, net.final_state(signal), 40)
    assert esn.relative_mse(result.signal, signal) > 0.1


@pytest.mark.parametrize("decode", [esn.recover_sparse, esn.recover_bayes])
def test_a_state_within_its_noise_tells_nothing(decode):
    net = random(30, seed=0)
    with pytest.warns(esn.UnderdeterminedWarning, match="above its noise") as caught:
        assert decode(net, np.full(30, 0.1), 50, noise=1.0).horizon == 0
    assert caught[0].filename == __file__


@quietly
@pytest.mark.parametrize("seed", range(5))
def test_factors_survive_noise_as_large_as_the_state(seed):
    net = random(18, 3, seed=0)
    state = net.final_state(
        esn.lowrank.random_signal(12, 3, 1, basis="gaussian", seed=seed)
    )
    noise = 0.9 * np.linalg.norm(state)
    state = esn.add_noise(state, noise, seed=seed)
    result = esn.recover_factored(net, state, 12, noise=noise, max_iter=300)
    assert np.isfinite(result.signal).all() and not result.determined


@pytest.mark.parametrize(("steps", "nodes"), [(1, 30), (4, 60), (20, 200)])
def test_gaussian_error_bars_cover_a_short_window_or_warn(steps, nodes):
    net = random(nodes, 40, seed=0).scrambled()
    signal = np.random.default_rng(0).normal(size=(steps, 40))
    result = esn.recover_gaussian(net, net.final_state(signal), steps)
    covered = np.mean(np.abs(result.signal - signal) < 2 * result.std)
    assert covered > (0.85 if result.determined else 0.6)
    assert result.determined == (steps == 20)


WAVE, WAVE_NET = np.sin(np.arange(200) / 15)[:, None], random(60, seed=0).scrambled()


@pytest.mark.parametrize("offset", [1e6, 1e8])
def test_the_gaussian_decoder_sees_past_a_huge_offset(offset):
    result = esn.recover_gaussian(WAVE_NET, WAVE_NET.final_state(WAVE + offset), 200)
    assert esn.relative_mse(result.signal - offset, WAVE) < 0.01


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_gaussian_error_bars_do_not_depend_on_the_weights_scale(scale):
    A = WAVE_NET.matrix(200)
    plain, scaled = (
        esn.recover_gaussian(B, B @ WAVE[:, 0], 200) for B in (A, A * scale)
    )
    assert_allclose(scaled.std, plain.std, rtol=1e-2)


@pytest.mark.parametrize("decode", DECODERS)
@quietly
def test_results_can_be_pickled(decode):
    result = decode(WAVE_NET, WAVE_NET.final_state(WAVE[:30]), 30)
    copy = pickle.loads(pickle.dumps(result))
    assert repr(copy) == repr(result)
    assert_allclose(
        getattr(copy, "std", copy.signal), getattr(result, "std", result.signal)
    )


def test_examples_may_be_data_frames():
    arrays, state = [WAVE[:90], WAVE[90:]], WAVE_NET.final_state(WAVE[:70])
    frames = [pd.DataFrame(array) for array in arrays]
    first, second = (
        esn.recover_gaussian(WAVE_NET, state, 70, e) for e in (arrays, frames)
    )
    assert_allclose(first.signal, second.signal)


@pytest.mark.slow
def test_an_exact_recall_from_a_large_fading_network_passes():
    net = random(350, 40, radius=1e-6**0.01, seed=0)
    signal = esn.sparse.random_signal(100, 40, 200, seed=0)
    result = esn.recover_bayes(net, net.final_state(signal), 100)
    assert esn.relative_mse(result.signal, signal) < 1e-9 and result.determined


@pytest.mark.parametrize(("density", "right"), [(0.02, True), (0.5, False)])
def test_a_stream_is_judged_by_its_newest_rows(density, right):
    rng = np.random.default_rng(0)
    stream = rng.normal(size=3000) * (rng.random(3000) < density)
    net = random(200, radius=0.995, seed=1)
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = esn.streams.recover_recent(net, net.final_state(stream), 900, tol=1e-2)
    assert (esn.relative_mse(result.signal[-200:], stream[-200:]) < 0.05) == right
    assert result.determined == right == (not caught)


@pytest.mark.parametrize("seed", range(3))
def test_the_gaussian_fit_survives_channels_that_the_network_confounds(seed):
    narrow = random(90, 3, seed=seed)
    mixing = np.random.default_rng(seed).normal(size=(3, 4))
    net = esn.Reservoir(narrow.W, narrow.Z @ mixing)
    signal = esn.lowrank.random_signal(40, 4, 1, basis="gaussian", seed=1)
    state = esn.add_noise(net.final_state(signal), 0.01, seed=0)
    with pytest.warns(esn.UnderdeterminedWarning, match="mix of the channels"):
        result = esn.recover_gaussian(net, state, 40, noise=0.01)
    assert esn.relative_mse(result.signal, signal) < 2 and np.isfinite(result.std).all()
