"""Snapshots, copies, and steps in two halves."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from support import ENV_ID, HEAVY, STRAIGHT, assert_same, rollout

SETTINGS = {"size": 5, "apples": 3, "respawn": True}
COPIERS = [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


def play(env, steps=60):
    results = []
    for action in np.random.default_rng(1).integers(3, size=steps):
        results.append(env.step(action))
        if any(results[-1][2:4]):
            results.append(env.reset())
    return results


def test_a_restored_env_repeats_its_future(make):
    env = make(**SETTINGS)
    env.reset(seed=0)
    observation, *_, info = env.step(STRAIGHT)
    snapshot, future = env.snapshot(), play(env)
    assert_same(env.restore(snapshot), (observation, info))
    assert_same(play(env), future)
    assert_same(env.restore(snapshot, seed=1), (observation, info))
    assert env.snapshot() != snapshot


def test_a_single_env_fans_out_over_a_vector(make, make_vec):
    env, envs = make(**SETTINGS), make_vec(4, **SETTINGS)
    env.reset(seed=7)
    before, _ = envs.reset(seed=0)
    observations, _ = envs.restore(env.snapshot(), [3, 1])
    assert_same(observations, np.stack([before[0], env.observe(), before[2], env.observe()]))
    envs.restore([envs.snapshot([2]), env.snapshot()], np.array([1, 0]))
    assert envs.state([0, 1]) == [env.state(), envs.state()[2]]


@pytest.mark.parametrize(
    ("snapshot", "error", "words"),
    [(b"junk", ValueError, "damaged"), ("text", TypeError, "bytes"), ([], ValueError, "not 0")],
)
def test_a_bad_snapshot_is_refused(make_vec, snapshot, error, words):
    envs = make_vec(2)
    envs.reset(seed=0)
    before = envs.snapshot()
    with pytest.raises(error, match=words):
        envs.restore(snapshot)
    assert envs.snapshot() == before


def test_a_restored_episode_cannot_be_exported(make):
    env = make()
    env.reset(seed=0)
    env.restore(env.snapshot())
    with pytest.raises(ValueError, match="no earlier moves"):
        env.export()


@pytest.mark.parametrize("copier", COPIERS)
class TestCopies:
    def test_an_env_continues_alike_and_apart(self, address, closed_later, copier):
        env = closed_later(gym.make(ENV_ID, address=address, max_episode_steps=4, **SETTINGS))
        env.reset(seed=0)
        env.step(STRAIGHT)
        twin = closed_later(copier(env))
        future = play(env)
        env.close()
        assert_same(play(twin), future)

    def test_a_vector_keeps_its_pending_autoresets(self, make_vec, closed_later, copier):
        envs = make_vec(8, **SETTINGS)
        assert rollout(envs, steps=5)[-1][2].any()
        twin = closed_later(copier(envs))
        actions = np.random.default_rng(2).integers(3, size=(30, 8))
        assert_same(list(map(twin.step, actions)), list(map(envs.step, actions)))

    def test_an_env_can_be_copied_before_its_first_reset(self, make, closed_later, copier):
        env = make(**SETTINGS)
        assert_same(closed_later(copier(env)).reset(seed=3), env.reset(seed=3))


@pytest.mark.parametrize("settings", [{"num_envs": 3}, HEAVY])
class TestSendAndRecv:
    @pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
    def test_two_pools_in_flight_give_what_step_does(self, make_vec, settings, mode):
        *pools, plain = (make_vec(autoreset_mode=mode, **settings) for _ in range(3))
        for envs in (*pools, plain):
            envs.reset(seed=0)
        for actions in np.random.default_rng(0).integers(3, size=(6, plain.num_envs)):
            expected = plain.step(actions)
            for envs in pools:
                envs.send(actions)
            # The caller may reuse its array at once.
            actions[:] = 0
            for envs in pools:
                assert_same(envs.recv(), expected)

    def test_only_recv_may_follow_send(self, make_vec, settings):
        envs = make_vec(**settings)
        envs.reset(seed=0)
        actions = np.zeros(envs.num_envs, int)
        with pytest.raises(RuntimeError, match="call send first"):
            envs.recv()
        with pytest.raises(ValueError, match=r"actions\[0\]"):
            envs.send(actions + 3)
        envs.send(actions)
        partial = {"reset_mask": np.arange(envs.num_envs) == 0}
        for call in (
            lambda: envs.reset(options=partial),
            envs.observe,
            envs.snapshot,
            lambda: envs.send(actions),
        ):
            with pytest.raises(RuntimeError, match="call recv first"):
                call()
        assert set(envs.recv()[4]["time"]) == {1}
        envs.send(actions)
        envs.close()
        assert envs.closed


def test_the_step_limit_of_the_restoring_pool_applies(make, make_vec):
    env, envs = make(max_episode_steps=2), make_vec(1, max_episode_steps=2)
    env.reset(seed=0)
    env.step(STRAIGHT)
    envs.restore(env.snapshot())
    assert envs.step([STRAIGHT])[3].tolist() == [True]
