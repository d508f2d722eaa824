import os
import signal
import subprocess
import sys
import time

import pytest

from esnlib.cli import main
from esnlib.simulations import Sweep, load_sweep, run_sweep

OPTIONS = "sparse --grid 3x3 --bases haar --trials 10 --max-iter 40 --quiet"
SWEEP = Sweep.preset(
    "sparse",
    gammas=[0.333333333333, 0.666666666667, 1],
    rhos=[0.333333333333, 0.666666666667, 1],
    bases=["haar"],
    trials=10,
    max_iter=40,
)
# A shell that runs the tests in the background would have them ignore Ctrl-C.
LAUNCH = (
    "import signal, sys; from esnlib.cli import main; "
    "signal.signal(signal.SIGINT, signal.default_int_handler); sys.exit(main())"
)
# Free ports, so that clusters in tests running side by side do not collide.
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def sweep(folder, *options):
    return main(["sweep", *OPTIONS.split(), "--out", str(folder), *options])


def start(folder, *options):
    """Start the real command and return once it has written three trials."""
    command = [
        sys.executable,
        "-c",
        LAUNCH,
        "sweep",
        *OPTIONS.split(),
        "--out",
        str(folder),
    ]
    process = subprocess.Popen(
        [*command, *options],
        stderr=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
    )
    path = folder / "trials.csv"
    while not path.exists() or path.read_bytes().count(b"\n") < 4:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)
    return process


def measured(results):
    return results.table[["nodes", "sparsity", "trial", "error", "iterations"]].tolist()


@pytest.fixture(scope="module")
def expected():
    return measured(run_sweep(SWEEP))


@posix_only
@pytest.mark.slow
@pytest.mark.processes
def test_a_killed_parallel_sweep_resumes_to_the_same_trials(tmp_path, expected):
    process = start(tmp_path, "--jobs", "2")
    process.kill()
    # The workers hold the pipe open, so this also waits for them to end.
    process.communicate(timeout=120)
    assert 3 <= len(load_sweep(tmp_path).table) < SWEEP.size
    assert sweep(tmp_path) == 0
    assert measured(load_sweep(tmp_path)) == expected


@posix_only
@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.slow
@pytest.mark.processes
def test_ctrl_c_says_how_to_resume(tmp_path, expected, jobs):
    process = start(tmp_path, "--jobs", jobs)
    os.killpg(process.pid, signal.SIGINT)
    message = process.communicate(timeout=120)[1]
    assert process.returncode == 130
    assert "same command resumes" in message and "Traceback" not in message
    assert set(measured(load_sweep(tmp_path))) < set(expected)


@posix_only
def test_a_second_writer_is_refused(tmp_path, capsys):
    process = start(tmp_path)
    try:
        process.send_signal(signal.SIGSTOP)
        assert sweep(tmp_path) != 0
        assert "another sweep is writing" in capsys.readouterr().err
    finally:
        process.kill()
        process.communicate()


@pytest.mark.slow
@pytest.mark.processes
def test_a_dask_cluster_gives_the_same_trials(tmp_path, expected):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, **LOOPBACK
    ) as cluster:
        assert sweep(tmp_path, "--scheduler", cluster.scheduler_address) == 0
        with distributed.Client(cluster) as client:
            done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2 and min(done.values()) > 0
    assert measured(load_sweep(tmp_path)) == expected


def test_a_scheduler_without_workers_is_reported(tmp_path, capsys, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("esnlib.simulations.running._WORKER_SECONDS", 0.1)
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        assert sweep(tmp_path / "out", "--scheduler", cluster.scheduler_address) != 0
    assert "has no workers" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_every_option_reaches_the_settings(tmp_path, capsys):
    options = (
        "low-rank --gammas 0.5 --rhos 0.9 --steps 10 --channels 6 --bases gaussian db2 "
        "--spectrum independent --scrambled --noise 0 --trials 1 --seed 7 --tol 1e-4 "
        "--max-iter 3"
    )
    assert main(["sweep", *options.split(), "--out", str(tmp_path)]) == 0
    assert load_sweep(tmp_path).sweep == Sweep(
        kind="low-rank",
        gammas=[0.5],
        rhos=[0.9],
        steps=10,
        channels=6,
        bases=["gaussian", "db2"],
        spectrum="independent",
        scrambled=True,
        noise=0.0,
        trials=1,
        seed=7,
        tol=1e-4,
        max_iter=3,
    )
    output = capsys.readouterr()
    assert "2 of 2 trials, 2 not converged" in output.out
    assert "2/2" in output.err


@pytest.mark.parametrize(
    ("options", "message"),
    [("--jobs 0", "jobs"), ("--gammas 0.5", "not both"), ("--bases gaussian", "basis")],
)
def test_bad_options_are_named(tmp_path, capsys, options, message):
    assert sweep(tmp_path / "out", *options.split()) != 0
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.filterwarnings("always::UserWarning")
def test_a_warning_is_one_plain_line(tmp_path, capsys):
    flags = "--decoder bayes --tol 0.01 --gammas 0.5 --rhos 0.1 --trials 1 --quiet"
    assert main(["sweep", "sparse", "--out", str(tmp_path), *flags.split()]) == 0
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("esnlib: warning: tol=0.01 would have no effect")
