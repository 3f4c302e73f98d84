"""SIGTERM for the server and Ctrl-C for the client, at random moments of every kind of call.

`FAULTS` sets how many strike in each test, and `FAULTS_SEED` picks other moments.
"""

import os
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import gymnasium as gym
import numpy as np
import pytest
from runs import assert_sums_up, outcome, read_rows, wanderer
from support import ENV_ID, HEAVY, PATIENCE_SECS, assert_same, press_ctrl_c

import dummy_snake

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="shares a port"),
    pytest.mark.filterwarnings("ignore:Port 8787"),
]

FAULTS = int(os.environ.get("FAULTS", 4))
SEED = int(os.environ.get("FAULTS_SEED", 3190))
RUN = {"seed": 0, "size": 5, "num_envs": 4}
SCRIPTS = [f"{1 + index % 40} D {50 + index % 7} D" for index in range(20_000)]


@pytest.fixture
def dice(request):
    return random.Random(f"{SEED} {request.node.name}")


def steps(envs):
    return [envs.reset(seed=0), *(envs.step(np.full(envs.num_envs, a)) for a in (0, 2, 1, 1))]


def halves(envs):
    results = [envs.reset(seed=0)]
    for action in 0, 2, 1, 1:
        envs.send(np.full(envs.num_envs, action))
        results.append(envs.recv())
    return results


def scores(address):
    return dummy_snake.score_many("60 0", SCRIPTS, address=address).seconds.tolist()


@pytest.fixture(params=["greedy", "policy", "greedy on Dask", "policy on Dask"])
def run_options(request):
    client = request.getfixturevalue("client") if "Dask" in request.param else None
    agent = wanderer if "policy" in request.param else "greedy"
    return {"agent": agent, "episodes": 200 if callable(agent) else 20_000, "client": client, **RUN}


def assert_survives_restarts(mortal, dice, call, expected):
    def restart(up_secs, down_secs):
        time.sleep(up_secs)
        mortal.terminate()
        time.sleep(down_secs)
        mortal.start()

    assert_same(call(), expected)
    with ThreadPoolExecutor(1) as threads:
        for _ in range(FAULTS):
            fault = threads.submit(restart, dice.uniform(0, 0.1), dice.uniform(0, 0.1))
            while not fault.done():
                assert_same(call(), expected)
            fault.result()
    assert_same(call(), expected)


@pytest.mark.parametrize("call", [steps, halves])
def test_an_env_carries_on_after_sigterm(mortal, dice, closed_later, call):
    remote, local = (
        closed_later(gym.make_vec(ENV_ID, 8, address=address)) for address in (mortal.address, None)
    )
    assert_survives_restarts(mortal, dice, lambda: call(remote), call(local))


def test_scoring_carries_on_after_sigterm(mortal, dice):
    assert_survives_restarts(mortal, dice, lambda: scores(mortal.address), scores(None))


def test_a_run_carries_on_after_sigterm(mortal, dice, run_options):
    if client := run_options["client"]:
        # Each new run checks the address on any one worker, which must have seen the server before.
        client.run(dummy_snake.score, "2 0 0", address=mortal.address)
    expected = outcome(**run_options)
    assert_survives_restarts(
        mortal, dice, lambda: outcome(address=mortal.address, **run_options), expected
    )


def interrupted(dice, call, within_secs):
    """Repeats the call until Ctrl-C strikes, and gives the exception."""
    ctrl_c = threading.Timer(dice.uniform(0, within_secs), press_ctrl_c)
    deadline = time.monotonic() + PATIENCE_SECS
    with pytest.raises(KeyboardInterrupt) as caught:  # noqa: PT012
        ctrl_c.start()
        while time.monotonic() < deadline:
            call()
    # It may have been struck while it was starting.
    with suppress(RuntimeError):
        ctrl_c.join()
    return caught.value


@pytest.mark.parametrize("settings", [{"num_envs": 3}, {"num_envs": 4096}, HEAVY], ids=str)
@pytest.mark.parametrize("call", [steps, halves])
def test_a_reset_cures_an_env_after_ctrl_c(make_vec, dice, call, settings):
    envs = make_vec(**settings)
    expected = call(envs)
    for _ in range(10 * FAULTS):
        interrupted(dice, lambda: call(envs), 0.01)
        assert_same(call(envs), expected)


def test_scoring_works_after_ctrl_c(address, dice):
    expected = scores(None)
    for _ in range(FAULTS):
        interrupted(dice, lambda: scores(address), 0.05)
        assert scores(address) == expected


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
def test_a_run_leaves_its_rows_and_their_summary_after_ctrl_c(
    address, dice, run_options, tmp_path, name
):
    options = {**run_options, "address": address}
    _, first_rows = outcome(name=name, read=read_rows, **{**options, "episodes": 20})
    for fault in range(FAULTS):
        endless = {**options, "episodes": 10**9, "out": tmp_path / f"{fault}-{name}"}
        error = interrupted(dice, lambda endless=endless: dummy_snake.run(**endless), 0.06)
        # Before the run began, there is neither.
        if hasattr(error, "summary") or endless["out"].exists():
            rows = read_rows(endless["out"])
            assert_sums_up(vars(error.summary), rows)
            assert rows[:20] == first_rows[: len(rows)]
