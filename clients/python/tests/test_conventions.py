"""What other libraries expect of a Gymnasium env."""

import array
import copy
import pickle
from collections import deque
from typing import get_args

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from omegaconf import OmegaConf
from runs import outcome, wanderer
from support import ENV_ID, assert_same, rollout

import dummy_snake
from _dummy_snake import native
from dummy_snake.checks import AgentName

BOARD = "5 2 1 3 4 2"


class Integer:
    """Like a tensor of no axes."""

    def __init__(self, value):
        self.value = value

    def __index__(self):
        return self.value


class Foreign:
    """Like another library's array."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return np.array(self.values, dtype)


def test_the_names_in_pythons_types_are_the_engines():
    assert list(get_args(AgentName)) == native.AGENTS
    assert list(dummy_snake.Settings.__annotations__) == native.SETTINGS
    assert [ending.name.lower() for ending in dummy_snake.Ending] == native.ENDINGS


def test_default_levels_and_all_infos_fit_32_bits(make, make_vec):
    _, info = make_vec(1000).reset(seed=0)
    assert_same(info["level"].astype(np.int32).astype(np.int64), info["level"])
    assert info["level"].max() > 2**30
    assert make().reset(options={"level": 2**53 - 1})[1]["level"] == 2**53 - 1


@pytest.mark.parametrize(
    "call",
    [gym.make, gym.make_vec, lambda _, **more: dummy_snake.run("random", **more)],
)
def test_an_unknown_keyword_raises_pythons_usual_error(call):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        call(ENV_ID, frameskip=1)


def test_every_number_of_an_info_has_a_dtype(make):
    _, info = make().reset()
    assert {value.dtype for value in info.values()} == {np.dtype(np.int64), np.dtype(np.int8)}


def test_settings_may_come_from_omegaconf(make_vec):
    settings = {"levels": [3, 5], "apples": [[1, 3], [2, 2]], "rewards": {"step": -1}}
    assert_same(
        rollout(make_vec(2, **OmegaConf.create(settings))), rollout(make_vec(2, **settings))
    )


@pytest.mark.parametrize("kind", [OmegaConf.create, deque, Foreign, lambda v: array.array("q", v)])
def test_any_sequence_or_array_serves_as_a_list(make_vec, kind):
    ours, plain = make_vec(2, levels=kind([3, 5])), make_vec(2, levels=(3, 5))
    assert_same(ours.reset(seed=kind([4, 9])), plain.reset(seed=[4, 9]))
    options = {"level": kind([7, 8]), "reset_mask": Foreign([False, True])}
    expected = plain.reset(options={"level": [7, 8], "reset_mask": np.array([False, True])})
    assert_same(ours.reset(options=options), expected)
    assert_same(ours.step(kind([0, 2])), plain.step([0, 2]))
    assert ours.state(kind([1])) == plain.state([1])
    for rows in Foreign([[0, 2]]), [[0, 2]]:
        assert dummy_snake.score_many(BOARD, rows, moves="relative")[0].seconds == 6


def test_any_integer_serves_as_one(make, make_vec):
    numbers = {"size": 5, "threads": 1, "max_episode_steps": 9}
    wrapped = {name: Integer(value) for name, value in numbers.items()}
    expected = rollout(make_vec(2, **numbers), seed=3)
    assert_same(rollout(make_vec(Integer(2), **wrapped), seed=Integer(3)), expected)
    assert make().reset(options={"level": Integer(7)})[1]["level"] == 7
    ours = outcome(wanderer, Integer(9), seed=Integer(1), num_envs=Integer(2), **wrapped)
    assert ours == outcome(wanderer, 9, seed=1, num_envs=2, **numbers)


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_every_form_of_a_setting_survives_the_spec(make, tmp_path, closed_later):
    (path := tmp_path / "board.txt").write_text(BOARD)
    for settings in [
        {"levels": range(4), "size": np.int64(5), "respawn": np.True_},
        {"apples": np.array([[1, 3], [4, 2]]), "rewards": {"step": np.float32(0.5)}},
        {"board": path, "max_episode_steps": 3},
        {"board": BOARD.encode("utf-16")},
        {"autoreset_mode": gym.vector.AutoresetMode.SAME_STEP} if make is gym.make_vec else {},
    ]:
        env = closed_later(make(ENV_ID, **settings))
        twin = closed_later(make(EnvSpec.from_json(env.spec.to_json())))
        assert_same(twin.reset(seed=0), env.reset(seed=0))
        assert twin.unwrapped.snapshot() == env.unwrapped.snapshot()


def test_np_random_decides_the_episodes_and_its_seed_repeats_them(make, make_vec):
    for one, other in (make(), make()), (make_vec(3), make_vec(3)):
        first = one.reset()
        assert_same(other.reset(seed=one.np_random_seed), first)
        other.reset(seed=5)
        one.np_random, other.np_random = np.random.default_rng(1), np.random.default_rng(1)
        episodes = [one.reset(), one.reset()]
        assert_same([other.reset(), other.reset()], episodes)
        assert np.all(episodes[0][1]["level"] != episodes[1][1]["level"])


def test_a_vector_answers_as_gymnasiums_own_does(make_vec):
    settings = {"max_episode_steps": -1, "render_mode": "ansi"}
    ours, theirs = make_vec(2, **settings), make_vec(2, vectorization_mode="sync", **settings)
    assert_same(rollout(ours), rollout(theirs))
    for name in "render", "observe", "state", "action_masks", "snapshot":
        assert_same(ours.call(name), theirs.call(name))
    assert ours.call("agent_actions", "greedy") == theirs.call("agent_actions", "greedy")
    for name in "action_space", "observation_space", "render_mode":
        assert ours.get_attr(name) == theirs.get_attr(name)
    with pytest.raises(AttributeError, match="gravity"):
        ours.get_attr("gravity")


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("agent", native.AGENTS)
def test_the_agents_of_a_copy_go_on_alike(make, make_vec, closed_later, copier, agent):
    env, envs = make(), make_vec(64)
    env.reset(seed=26)
    envs.reset(seed=0)
    for original in env, envs:
        original.step(0 if agent == "random" and original is env else original.agent_actions(agent))
        twin = closed_later(copier(original))
        for _ in range(30):
            assert_same(twin.agent_actions(agent), actions := original.agent_actions(agent))
            assert_same(twin.step(actions), step := original.step(actions))
            if original is env and step[2]:
                break
    assert closed_later(copier(env)).export() == env.export()
