import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from support import ENV_ID, HEAVY, LEFT, RIGHT, STRAIGHT, assert_same, rollout

from dummy_snake import DummySnakeVectorEnv, Ending

every_mode = pytest.mark.parametrize("mode", AutoresetMode)


def assert_equals_sync(make_vec, mode, steps, num_envs, threads=None, **settings):
    """Plays both with partial resets, and gives the endings that came up."""
    ours = make_vec(num_envs, autoreset_mode=mode, threads=threads, **settings)
    sync = SyncVectorEnv([lambda: gym.make(ENV_ID, **settings)] * num_envs, autoreset_mode=mode)
    assert isinstance(ours, DummySnakeVectorEnv)
    assert ours.metadata["autoreset_mode"] is mode
    assert ours.observation_space == sync.observation_space
    assert ours.action_space == sync.action_space

    def reset(seed, **options):
        result = ours.reset(seed=seed, options=options)
        assert_same(result, sync.reset(seed=seed, options=options))
        return result[1]

    rng, endings = np.random.default_rng(0), set()
    info = reset(5)
    for step in range(steps):
        # Mostly safe moves, so that episodes last long enough to end in every way.
        actions = (rng.random(info["action_mask"].shape) + 0.7 * info["action_mask"]).argmax(1)
        result = ours.step(actions)
        assert_same(result, sync.step(actions), f"step {step}")
        _, _, terminated, truncated, info = result
        mask = terminated | truncated
        endings.update(info.get("final_info", info)["ending"][mask].tolist())
        if mode is not AutoresetMode.DISABLED:
            mask = np.zeros_like(mask)
        if step % 7 == 3:
            mask = mask | (rng.random(num_envs) < 0.3)
        if mask.any():
            reset(step if step % 2 else None, reset_mask=mask)
    sync.close()
    return endings


@every_mode
def test_equals_sync_vector_env_through_every_ending(make_vec, mode):
    settings = {"size": 3, "apples": 4, "max_idle_steps": 6, "max_episode_steps": 11}
    assert assert_equals_sync(make_vec, mode, 200, 24, **settings) == set(Ending)


@every_mode
@pytest.mark.parametrize(
    "settings",
    [
        {"num_envs": 1},
        {"num_envs": 5, "size": 2, "respawn": True, "actions": "absolute"},
        {"num_envs": 33, "size": 5, "observation": "window", "respawn": True, "apples": 3},
        {"num_envs": 4, "observation": "window", "radius": 2, "actions": "absolute"},
        {"num_envs": 4, "size": 4, "levels": (7, 3), "rewards": {"step": -0.1, "clear": 0.7}},
        {"num_envs": 3, "board": "3 2 1 2 3 3", "max_episode_steps": 1},
    ],
    ids=str,
)
def test_equals_sync_vector_env_with_any_settings(make_vec, mode, settings):
    assert assert_equals_sync(make_vec, mode, 100, **settings)


@every_mode
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_equals_sync_vector_env_at_any_thread_count(make_vec, mode, threads):
    settings = {**HEAVY, "respawn": True, "max_episode_steps": 6}
    assert assert_equals_sync(make_vec, mode, 12, threads=threads, **settings)


def test_final_obs_belongs_to_the_episode_that_ended(make_vec):
    envs = make_vec(2, size=2, apples=[(1, 2)], autoreset_mode="SameStep")
    first, _ = envs.reset()
    observations, _, terminated, _, info = envs.step([RIGHT, STRAIGHT])
    assert terminated.tolist() == info["_final_obs"].tolist() == [False, True]
    assert info["final_obs"][0] is None
    assert info["final_obs"][1].tolist() == [[4, 8], [0, 0]]
    assert info["final_info"]["ending"][1] == Ending.CLEARED
    assert_same(observations[1], first[1])


@every_mode
def test_what_the_caller_kept_is_unchanged_by_later_calls(make_vec, mode):
    envs = make_vec(2, autoreset_mode=mode)
    kept = [envs.reset(seed=0), envs.step([LEFT, STRAIGHT]), envs.observe()]
    copies = copy.deepcopy(kept)
    for seed in range(1, 5):
        envs.reset(seed=seed)
        envs.step([RIGHT, LEFT])
    assert_same(kept, copies)


def test_what_a_single_env_returned_is_unchanged_by_later_calls(make):
    env = make()
    kept = [env.reset(seed=0), env.step(STRAIGHT)]
    copies = copy.deepcopy(kept)
    env.step(LEFT)
    env.reset(seed=1)
    assert_same(kept, copies)


@pytest.mark.parametrize(
    "actions",
    [
        *([0, bad] for bad in (3, 256, -1, 2**32, 2**63, 2**64, 1.5, 1.0, None, "0")),
        np.array([0, 2**64 - 1], np.uint64),
        [True, False],
        [0],
        [0, 0, 0],
        [[0], [0]],
        0,
    ],
    ids=repr,
)
def test_bad_actions_raise_and_move_no_env(make_vec, actions):
    envs = make_vec(2)
    envs.reset(seed=0)
    before = envs.state()
    with pytest.raises((TypeError, ValueError), match=r"actions.* must"):
        envs.step(actions)
    assert envs.state() == before
    assert envs.step([0, 0])[4]["time"].tolist() == [1, 1]


@pytest.mark.parametrize("dtype", ["u1", "i1", "i4", ">i8", "i8", "u8"])
def test_actions_may_be_any_integer_array(make_vec, dtype):
    envs = make_vec(2)
    envs.reset()
    envs.step(np.array([STRAIGHT, 9, RIGHT, 9], dtype)[::2])
    assert [state.snake[0] for state in envs.state()] == [(1, 2), (2, 1)]


def test_the_first_call_must_reset_every_env(make_vec):
    envs = make_vec(2)
    with pytest.raises(ResetNeeded):
        envs.step([0, 0])
    with pytest.raises(ResetNeeded):
        envs.reset(options={"reset_mask": np.array([True, False])})


def test_without_autoreset_an_ended_env_stops_the_whole_step(make_vec):
    envs = make_vec(2, autoreset_mode=AutoresetMode.DISABLED)
    envs.reset()
    envs.step([STRAIGHT, LEFT])
    with pytest.raises(ResetNeeded, match="env 1"):
        envs.step([0, 0])
    assert [state.time for state in envs.state()] == [1, 1]


def test_observe_and_state_take_indices(make_vec):
    envs = make_vec(3)
    observations = rollout(envs)[-1][0]
    assert_same(envs.observe([2, 0]), observations[[2, 0]])
    assert envs.state(np.array([2, 0])) == envs.state()[::-2]
    for call in (envs.observe, envs.state):
        with pytest.raises(ValueError, match="indices must be integers from 0 to 2, not 3"):
            call([3])


def test_a_batch_over_4_mib_works(make_vec):
    observations, _ = make_vec(8, size=1024, apples=200_000).reset(seed=0)
    assert (observations == 1).sum(axis=(1, 2)).tolist() == [200_000] * 8


def test_actions_with_a_second_result_of_a_model_are_told_what_to_give(make_vec):
    envs = make_vec(3)
    envs.reset()
    with pytest.raises(ValueError, match="give only the first"):
        envs.step((np.zeros(3, int), None))
