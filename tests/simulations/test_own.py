"""Sweeps over the reader's own networks, signals and decoders."""

import json
import subprocess
import sys
import warnings
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.sparse.linalg import aslinearoperator

import esnlib as esn
from esnlib.cli import main
from esnlib.decoders.registry import DECODERS
from esnlib.inputs.models import MODELS
from esnlib.simulations import Sweep, Trial, load_sweep, run_sweep

SMALL = Sweep.preset("sparse", gammas=[0.3], rhos=[0.1, 0.9], bases=["canonical"])


def own_sweep():
    # Local functions travel to workers as those of a notebook do, by value.
    def gaussian(nodes, channels, steps, seed):
        return seed.standard_normal((nodes, steps * channels)) / nodes**0.5

    def ones(steps, channels, sparsity, seed):
        order = seed.permutation(steps * channels)
        return (order < sparsity).reshape(steps, channels)

    def rounded(net, state, steps, noise):
        return esn.recover_sparse(net, state, steps, noise=noise).signal.round()

    return replace(SMALL, networks=gaussian, signals=ones, decoder=rounded)


@pytest.mark.slow
def test_own_functions_run_in_workers_and_resume(tmp_path):
    alone = run_sweep(own_sweep())
    errors = alone.pixels("canonical")[:, 0]
    assert (errors[0] == 0).all() and (errors[1] > 0.1).all()
    run_sweep(own_sweep(), tmp_path, jobs=2)
    path = tmp_path / "trials.csv"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:3]))
    resumed = run_sweep(own_sweep(), tmp_path)
    assert resumed.table["error"].tolist() == alone.table["error"].tolist()
    assert load_sweep(tmp_path).sweep == own_sweep()


def test_a_stored_name_is_never_imported(tmp_path):
    run_sweep(replace(own_sweep(), trials=1), tmp_path)
    document = json.loads((tmp_path / "sweep.json").read_text())
    assert document["version"] == 2
    assert document["settings"]["decoder"] == "own:rounded"
    document["settings"]["decoder"] = "own:esnlib.recover_sparse"
    (tmp_path / "sweep.json").write_text(json.dumps(document))
    (tmp_path / "trials.csv").unlink()
    with pytest.raises(ValueError, match="stores only the name"):
        run_sweep(load_sweep(tmp_path).sweep, tmp_path)


def fading(radius):
    def family(nodes, channels, seed):
        return esn.Reservoir.random(nodes, channels, radius=radius, seed=seed)

    return family


def wrapped(recover):
    def decoder(net, state, steps, noise):
        return recover(net, state, steps, noise=noise)

    return decoder


def with_leaks(leaks):
    def family(nodes, channels, seed):
        return esn.Reservoir.random(nodes, channels, leak=leaks[0], seed=seed)

    return family


def defined(source, **variables):
    """Define a function as a notebook's cell would, under a name used before."""
    exec(f"def zeros(net, state, steps): return {source}", variables)
    return variables["zeros"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"networks": fading(0.99)}, {"networks": fading(0.98)}),
        ({"radius": 0.99}, {}),
        ({"networks": with_leaks([1.0])}, {"networks": with_leaks([0.9])}),
        (
            {"networks": with_leaks(np.ones(1))},
            {"networks": with_leaks(np.ones(1) / 2)},
        ),
        (
            {"decoder": wrapped(esn.recover_least_squares)},
            {"decoder": wrapped(esn.recover_bayes)},
        ),
        (
            {"decoder": defined("[[0] * 12] * steps")},
            {"decoder": defined("[[1] * 12] * steps")},
        ),
        (
            {"decoder": defined("[[c] * 12] * steps", c=0)},
            {"decoder": defined("[[c] * 12] * steps", c=1)},
        ),
        (
            {"decoder": partial(esn.recover_sparse, solver="auto")},
            {"decoder": partial(esn.recover_sparse, solver="cvxpy")},
        ),
    ],
)
def test_another_function_does_not_resume_the_folder(tmp_path, first, second):
    sweep = replace(SMALL, trials=1, rhos=[0.1])
    run_sweep(replace(sweep, **first), tmp_path)
    with pytest.raises(ValueError, match=f"different settings .{next(iter(first))}"):
        run_sweep(replace(sweep, **second), tmp_path)
    assert run_sweep(replace(sweep, **first), tmp_path).complete


@pytest.mark.processes
@pytest.mark.slow
def test_a_fingerprint_is_the_same_in_another_process():
    program = """
import numpy, esnlib
def make(recover, weights, options):
    def decoder(net, state, steps):
        return recover(net, state, steps), "a" in {"a", "b", "c"}, weights, options
    return decoder
decoder = make(esnlib.recover_bayes, numpy.ones(3), {"any": object()})
print(esnlib.simulations.Trial(nodes=1, rank=1, decoder=decoder).decoder.fingerprint)
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", program]) for _ in range(2)
    )
    assert first == second


def test_a_folder_without_fingerprints_resumes_by_name(tmp_path):
    sweep = replace(SMALL, trials=1, networks=fading(0.99))
    run_sweep(sweep, tmp_path)
    document = json.loads((tmp_path / "sweep.json").read_text())
    del document["fingerprints"]
    (tmp_path / "sweep.json").write_text(json.dumps(document))
    assert run_sweep(sweep, tmp_path).complete


def test_the_keywords_of_a_partial_are_kept():
    trial = Trial(nodes=40, steps=20, channels=4, sparsity=8)
    own = replace(trial, networks=partial(esn.Reservoir.random, radius=0.5))
    assert own.network().radius == pytest.approx(0.5)
    own = replace(trial, decoder=partial(esn.recover_sparse, max_iter=2))
    assert own.run().recovery.iterations == 2


@pytest.mark.parametrize(
    ("level", "recover"),
    [({"sparsity": 8}, esn.recover_sparse), ({"rank": 1}, esn.recover_low_rank)],
)
def test_functions_with_kwargs_get_the_settings(level, recover):
    def networks(nodes, channels, **settings):
        return esn.Reservoir.random(nodes, channels, **settings)

    def decoder(net, state, steps, **settings):
        return recover(net, state, steps, **settings)

    trial = Trial(nodes=40, steps=20, channels=4, basis="dct", radius=0.99, **level)
    own = replace(trial, networks=networks, decoder=decoder)
    assert own.run().error == trial.run().error


@pytest.mark.parametrize(
    "change",
    [
        {"radius": 0.1, "networks": fading(0.9)},
        {"radius": 0.1, "networks": partial(esn.Reservoir.random, radius=0.5)},
        {"spectrum": "independent", "networks": fading(0.9)},
        {"bases": ["dct"], "signals": own_sweep().signals, "decoder": "factored"},
        {"tol": 0.01, "decoder": own_sweep().decoder},
        {"max_iter": 5, "decoder": own_sweep().decoder},
        {
            "bases": ["canonical", "dct"],
            "signals": own_sweep().signals,
            "decoder": own_sweep().decoder,
        },
    ],
)
def test_a_setting_that_no_function_takes_is_refused(change):
    with pytest.raises(ValueError, match=f"{next(iter(change))[:3]}.* no effect"):
        replace(SMALL, **change)


def test_the_papers_preset_takes_a_decoder_without_a_cap():
    assert Sweep.preset("sparse", "paper", decoder=own_sweep().decoder).max_iter == 150


def test_a_bare_array_has_converged_only_if_it_fits_the_state():
    trial = Trial(nodes=40, steps=20, channels=4, sparsity=8)
    for share, fits in [(1, True), (0.9, False), (0, False)]:
        own = replace(trial, decoder=lambda *_, share=share: share * trial.signal())
        assert own.run().recovery.converged == fits


def matrix(nodes, channels, steps, seed):
    return seed.standard_normal((nodes, steps * channels))


def operator(nodes, channels, steps, seed):
    return aslinearoperator(matrix(nodes, channels, steps, seed))


def shift(nodes, channels):
    def step(states, rows):
        return np.hstack([rows, states[:, :-channels]])

    return esn.Network(step, nodes, channels)


TANH = partial(esn.Reservoir.random, activation="tanh")


@pytest.mark.parametrize("networks", ["random", matrix, operator, shift, TANH])
@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.filterwarnings("ignore:max_iter=30 would have no effect")
@pytest.mark.slow
def test_every_pairing_runs_or_is_refused_before_a_folder_is_made(
    kind, networks, tmp_path
):
    sizes = {"steps": 4, "channels": 3, "gammas": [0.9], "rhos": [0.8], "trials": 1}
    for decoder in ("convex", *DECODERS):
        settings = {"networks": networks, "decoder": decoder, "max_iter": 30}
        refused = kind == "low-rank-plus-sparse"
        if decoder != "nonlinear":
            refused = networks is TANH
        with pytest.raises(ValueError) if refused else nullcontext():
            sweep = Sweep(kind=kind, **sizes, **settings)
            assert run_sweep(sweep, tmp_path / decoder).complete
        assert (tmp_path / decoder).exists() != refused


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"decoder": "magic"}, "a function or one of 'convex', 'l1'"),
        ({"decoder": lambda net, state, steps: np.zeros((32, 12))}, "no lasting name"),
        ({"decoder": lambda net, state, steps: np.zeros((5, 12))}, "returned 5 rows"),
        ({"signals": lambda steps, channels, k: np.ones(3)}, "signals returned"),
        ({"networks": lambda nodes, channels: "W"}, "must be a Reservoir"),
        ({"networks": lambda nodes, channels: np.ones((7, 384))}, "made 7 nodes"),
        ({"radius": 2}, "radius"),
        ({"decoder": "nonlinear", "steps": 1000, "gammas": [0.001, 0.3]}, "limit"),
    ],
)
def test_mistakes_are_met_before_a_folder_is_made(tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        run_sweep(replace(SMALL, **change), tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_low_rank_plus_sparse_is_swept():
    sweep = Sweep.preset(
        "low-rank-plus-sparse", gammas=[0.8], rhos=[0.2], bases=["gaussian"], trials=1
    )
    both = sweep.trial(0.8, 0.2)
    assert np.count_nonzero(both.signal() - replace(both, kind=None).signal()) == 3
    assert run_sweep(sweep).table["error"] < 0.01
    assert run_sweep(replace(sweep, decoder="least-squares")).table["error"] > 0.1


@pytest.mark.slow
def test_the_command_takes_a_radius_a_decoder_and_a_plot(tmp_path):
    out = tmp_path / "out"
    command = ["sweep", "sparse", "--grid", "2x2", "--trials", "1", "--quiet"]
    command += ["--radius", "0.95", "--decoder", "least-squares"]
    command += ["--out", str(out), "--plot", str(out / "diagram.pdf")]
    assert main(command) == 0
    sweep = load_sweep(out).sweep
    assert (sweep.decoder, sweep.trial(0.5, 0.5).network().radius) == (
        "least-squares",
        0.95,
    )
    pdf = (out / "diagram.pdf").read_bytes()
    assert b"/Type3" not in pdf and b"/CIDFontType2" in pdf
    assert main(command) == 1
    assert main([*command, "--force"]) == 0


@pytest.mark.parametrize(
    ("decoder", "unused"),
    [("l1", []), ("bayes", ["tol"]), ("least-squares", ["tol", "max_iter"])],
)
def test_a_setting_that_a_library_decoder_lacks_is_declined(tmp_path, decoder, unused):
    sweep = replace(SMALL, trials=1, rhos=[0.1], decoder=decoder, tol=0.01, max_iter=99)
    with warnings.catch_warnings(record=True, action="always") as caught:
        run_sweep(sweep, tmp_path)
    assert [str(each.message).partition("=")[0] for each in caught] == unused
    stored = json.loads((tmp_path / "sweep.json").read_text("utf-8"))
    assert stored.get("unused", []) == unused
    with warnings.catch_warnings(action="error"):
        assert load_sweep(tmp_path).sweep == sweep
