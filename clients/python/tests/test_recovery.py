"""Servers that die and come back, as a caller sees them."""

import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from runs import outcome, wait_until, wanderer
from support import ENV_ID, PATIENCE_SECS, assert_same, press_ctrl_c, rollout, serving

import dummy_snake
from _dummy_snake import native

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="shares a port, and reads /proc")

SETTINGS = {"size": 5, "apples": 6, "respawn": True}
# Some come before the client has taken a snapshot of its own, and some after.
RESTART_STEPS = {0, 1, 30, 700, 1300}
# Long enough for a call to be waiting by then. A test passes even if it is not yet.
MOMENT_SECS = 0.2


@pytest.fixture
def pair(mortal):
    """Makes an env on the server, and its twin in this process."""
    with ExitStack() as stack:
        yield lambda make, *arguments, **settings: [
            stack.enter_context(closing(make(ENV_ID, *arguments, address=address, **settings)))
            for address in (mortal.address, None)
        ]


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_vector_env_carries_on_across_restarts(mortal, pair, mode):
    remote, local = pair(gym.make_vec, 4, autoreset_mode=mode, **SETTINGS)
    assert_same(remote.reset(seed=0), local.reset(seed=0))
    for step, actions in enumerate(np.random.default_rng(0).integers(3, size=(1350, 4))):
        if step in RESTART_STEPS:
            mortal.restart()
        expected = local.step(actions)
        assert_same(remote.step(actions), expected)
        if mode is AutoresetMode.DISABLED and (ended := expected[2] | expected[3]).any():
            options = {"reset_mask": ended}
            assert_same(remote.reset(options=options), local.reset(options=options))


def test_a_single_env_carries_on_across_restarts(mortal, pair):
    remote, local = pair(gym.make, **SETTINGS)
    assert_same(remote.reset(seed=0), local.reset(seed=0))
    for step, action in enumerate(np.random.default_rng(0).integers(3, size=1350)):
        if step in RESTART_STEPS:
            mortal.restart()
        expected = local.step(action)
        assert_same(remote.step(action), expected)
        if expected[2] or expected[3]:
            assert_same(remote.reset(), local.reset())


def test_an_env_that_was_never_seeded_carries_on_as_it_would_have(mortal, pair):
    remote, local = pair(gym.make_vec, 4, **SETTINGS)
    remote.reset()
    local.restore(remote.snapshot())
    mortal.restart()
    assert_same(rollout(remote, seed=None), rollout(local, seed=None))


def test_a_call_waits_for_a_server_that_is_down(mortal, pair):
    remote, local = pair(gym.make_vec, 2, **SETTINGS)
    assert_same(rollout(remote), rollout(local))
    mortal.kill()
    with ThreadPoolExecutor() as executor:
        step = executor.submit(remote.step, [0, 2])
        time.sleep(MOMENT_SECS)
        assert not step.done()
        mortal.start()
        assert_same(step.result(PATIENCE_SECS), local.step([0, 2]))


@pytest.mark.parametrize("recovery_secs", [0, 0.3])
def test_a_call_gives_up_on_a_server_that_stays_down(mortal, recovery_secs):
    envs = gym.make_vec(ENV_ID, 2, address=mortal.address, recovery_secs=recovery_secs)
    with closing(envs):
        envs.reset()
        mortal.kill()
        with pytest.raises(ConnectionError, match=mortal.address if recovery_secs else "server"):
            envs.step([0, 0])


def test_ctrl_c_ends_a_recovery_and_the_env_raises_until_it_is_reset(mortal, pair):
    remote, local = pair(gym.make_vec, 2, **SETTINGS)
    rollout(remote)
    mortal.kill()
    ctrl_c = threading.Timer(MOMENT_SECS, press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):  # noqa: PT012
        ctrl_c.start()
        remote.step([0, 0])
    mortal.start()
    for _ in range(2):
        with pytest.raises(ResetNeeded, match="interrupted"):
            remote.step([0, 0])
    assert_same(rollout(remote, seed=1), rollout(local, seed=1))


def test_a_pause_longer_than_the_lease_does_no_harm():
    with (
        serving("--lease-secs", "1", "--lost-lease-secs", "1") as server,
        closing(gym.make_vec(ENV_ID, 2, address=server.address, **SETTINGS)) as remote,
        closing(gym.make_vec(ENV_ID, 2, **SETTINGS)) as local,
    ):
        assert_same(rollout(remote), rollout(local))
        time.sleep(2.5)
        assert_same(remote.step([0, 2]), local.step([0, 2]))
        assert_same(rollout(remote, seed=None), rollout(local, seed=None))


def test_a_run_of_a_policy_carries_on_across_a_restart(mortal):
    calls = []

    def policy(observations, info):
        calls.append(None)
        if len(calls) == 5:
            mortal.restart()
        return wanderer(observations, info)

    options = {"episodes": 40, "seed": 0, "num_envs": 4, **SETTINGS}
    summary = dummy_snake.run(policy, address=mortal.address, **options)
    assert len(calls) > 5
    assert summary == dummy_snake.run(wanderer, **options)


def across_a_restart(server, work):
    """What `work` returns, if the server is killed while it is busy with it."""
    idle = server.cpu_ticks()
    with ThreadPoolExecutor() as executor:
        working = executor.submit(work)
        wait_until(lambda: server.cpu_ticks() > idle + 10 or working.done())
        server.kill()
        time.sleep(MOMENT_SECS)
        assert not working.done(), working.result()
        server.start()
        return working.result(PATIENCE_SECS)


def test_a_run_of_an_agent_carries_on_across_a_restart(mortal):
    def run(address=None):
        return outcome("greedy", 150_000 * os.cpu_count(), seed=0, address=address)

    assert across_a_restart(mortal, lambda: run(mortal.address)) == run()


def test_scoring_carries_on_across_a_restart(mortal):
    # Laps of the largest board, with a million moves for each thousand turns.
    def laps(turns):
        return f"{turns} " + " ".join(f"{1023 * turn} D" for turn in range(1, turns + 1))

    board = "1024 0"
    scripts = [laps(4000 + index) for index in range(200 * os.cpu_count())]

    def score(address=None):
        return list(dummy_snake.score_many(board, scripts, address=address))

    assert across_a_restart(mortal, lambda: score(mortal.address)) == score()


def test_a_run_of_a_policy_waits_for_a_server_that_is_down_between_two_rounds(mortal, monkeypatch):
    options = {"seed": 0, "num_envs": 2, "episodes": 16}
    expected, real_round, restarts = outcome(wanderer, **options), native.Round, []

    def round_(*arguments):
        if len(restarts) == 1:
            mortal.terminate()
        restarts.append(threading.Timer(0.3, mortal.start if len(restarts) == 1 else bool))
        restarts[-1].start()
        return real_round(*arguments)

    monkeypatch.setattr(native, "Round", round_)
    assert outcome(wanderer, address=mortal.address, **options) == expected
    for restart in restarts:
        restart.join()
    assert len(restarts) == 2
