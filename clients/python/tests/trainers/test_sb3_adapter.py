"""The adapter, against Stable-Baselines3's own vector envs over our single env."""

import copy

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack
from support import assert_same, serving

import dummy_snake

NUM_ENVS = 4


def monitored(**settings):
    return [lambda: Monitor(dummy_snake.DummySnakeEnv(**settings))] * NUM_ENVS


@pytest.fixture
def pair(address, closed_later):
    """The adapter and its reference, with the same seed."""

    def pair(**settings):
        ours = closed_later(dummy_snake.sb3.VecEnv(NUM_ENVS, address=address, **settings))
        theirs = closed_later(DummyVecEnv(monitored(**settings)))
        assert ours.seed(0) == theirs.seed(0)
        return ours, theirs

    return pair


def assert_same_steps(ours, theirs, steps):
    """Returns the infos of the episodes that ended."""
    endings = []
    for actions in np.random.default_rng(0).integers(ours.action_space.n, size=(steps, NUM_ENVS)):
        assert_same(get_action_masks(ours), get_action_masks(theirs))
        (*arrays, infos), (*expected, expected_infos) = ours.step(actions), theirs.step(actions)
        assert_same(arrays, expected)
        assert_same(ours.unwrapped.reset_infos, theirs.unwrapped.reset_infos)
        for index, (info, expected_info) in enumerate(zip(infos, expected_infos, strict=True)):
            if "episode" in expected_info:
                assert info["episode"].pop("t") >= 0
                del expected_info["episode"]["t"]
                assert_same(info, expected_info)
                endings.append(info)
            else:
                assert info == {}
                assert ours.info["time"][index] == expected_info["time"]
    return endings


@pytest.mark.parametrize(
    "settings",
    [
        {"size": 4, "max_episode_steps": 3},
        {"size": 5, "max_idle_steps": 2, "actions": "absolute", "observation": "features"},
        {"size": 3, "max_episode_steps": 4, "observation": "pixels", "rewards": {"step": -0.01}},
    ],
    ids=["grid", "features", "pixels"],
)
def test_the_adapter_equals_dummy_vec_env(pair, settings):
    ours, theirs = pair(**settings)
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    # The second reset comes in mid-episode, and has no seed.
    for _ in range(2):
        assert_same(ours.reset(), theirs.reset())
        endings = assert_same_steps(ours, theirs, 100)
        assert {info["TimeLimit.truncated"] for info in endings} == {False, True}


def test_wrappers_that_rewrite_the_terminal_observation_work(pair):
    ours, theirs = (VecFrameStack(envs, 3) for envs in pair(observation="features"))
    assert_same(ours.reset(), theirs.reset())
    assert assert_same_steps(ours, theirs, 30)


@pytest.mark.parametrize(
    "options",
    [{"level": 7}, {"apples": [(1, 2), (3, 3)]}, [{"level": 7}, {}, {"apples": 2}, {"apples": []}]],
)
def test_a_seed_and_options_apply_at_the_next_reset_only(pair, options):
    ours, theirs = pair()
    assert_same(ours.reset(), theirs.reset())
    for envs in (ours, theirs):
        envs.seed(5)
        envs.set_options(options)
    assert_same_steps(ours, theirs, 10)
    first = ours.reset()
    assert_same(first, theirs.reset())
    second = ours.reset()
    assert_same(second, theirs.reset())
    assert not np.array_equal(first, second)


def test_masks_reach_maskable_ppo_from_subprocesses(closed_later):
    ours = closed_later(dummy_snake.sb3.VecEnv(NUM_ENVS, size=4))
    theirs = closed_later(SubprocVecEnv(monitored(size=4), start_method="forkserver"))
    for envs in (ours, theirs):
        assert is_masking_supported(envs)
        envs.seed(0)
        envs.reset()
    assert get_action_masks(theirs).tolist() == [[True, False, True]] * NUM_ENVS
    for actions in np.random.default_rng(0).integers(3, size=(30, NUM_ENVS)):
        assert_same(ours.step(actions)[0], theirs.step(actions)[0])
        assert_same(get_action_masks(ours), get_action_masks(theirs))


@pytest.mark.parametrize("indices", [None, 2, [3, 0]])
def test_methods_and_attributes_are_those_of_the_single_env(pair, indices):
    ours, theirs = pair(render_mode="ansi")
    assert_same(ours.reset(), theirs.reset())
    assert_same_steps(ours, theirs, 5)
    for call in (["action_masks"], ["observe"], ["state"], ["render"], ["agent_actions", "random"]):
        assert_same(*(envs.env_method(*call, indices=indices) for envs in (ours, theirs)))
    for name in ("render_mode", "observation_space", "action_space"):
        assert ours.get_attr(name, indices) == theirs.get_attr(name, indices)
    assert [state() for state in ours.get_attr("state", indices)] == theirs.env_method(
        "state", indices=indices
    )
    assert ours.env_is_wrapped(Monitor, indices) == theirs.env_is_wrapped(Monitor, indices)


def test_rendering_tiles_the_boards(pair):
    ours, theirs = pair(render_mode="rgb_array")
    assert_same(ours.reset(), theirs.reset())
    assert ours.render().ndim == 3
    assert_same(ours.render(), theirs.render())
    assert ours.metadata["render_fps"] == theirs.metadata["render_fps"]


def test_a_refused_call_says_why_and_changes_nothing(pair):
    ours, theirs = pair()
    with pytest.raises(ResetNeeded):
        ours.action_masks()
    assert_same(ours.reset(), theirs.reset())
    with pytest.raises(TypeError, match="integers"):
        ours.step(np.full(NUM_ENVS, 1.5))
    with pytest.raises(RuntimeError, match="step_async"):
        ours.step_wait()
    with pytest.raises(AttributeError, match="size"):
        ours.set_attr("size", 5)
    with pytest.raises(AttributeError, match="close"):
        ours.env_method("close")
    with pytest.raises(ValueError, match="rgb_array"):
        ours.get_images()
    assert not ours.has_attr("compute_reward")
    for options, reason in [({"reset_mask": True}, "reset_mask"), ([{"level": 1}], "level")]:
        ours.set_options(options)
        with pytest.raises(ValueError, match=reason):
            ours.reset()
    assert assert_same_steps(ours, theirs, 20)


def test_the_adapter_and_subprocesses_present_the_token(tmp_path, closed_later):
    (tmp_path / "token").write_text("sesame")
    with serving("--token-file", tmp_path / "token") as server:
        with pytest.raises(PermissionError, match="not this server's"):
            dummy_snake.sb3.VecEnv(
                NUM_ENVS, address=server.address, token=dummy_snake.Token("wrong")
            )
        access = {"address": server.address, "token": dummy_snake.Token("sesame")}
        ours = closed_later(dummy_snake.sb3.VecEnv(NUM_ENVS, **access))
        theirs = closed_later(SubprocVecEnv(monitored(**access)))
        assert ours.seed(0) == theirs.seed(0)
        assert_same(ours.reset(), theirs.reset())


def test_a_curriculum_lasts_also_through_wrappers_and_copies():
    envs = dummy_snake.sb3.VecEnv(3, size=6)
    envs.reset()
    envs.set_curriculum(apples=2)
    VecFrameStack(envs, 2).env_method("set_curriculum", levels=(7, 1), indices=[1])
    for _ in range(20):
        envs.step(np.ones(3, int))
        envs = copy.deepcopy(envs)
    assert [len(state.apples) for state in envs.env_method("state")] == [2, 2, 2]
    assert list(envs.info["level"] == 7) == [False, True, False]


def test_infos_that_a_trainer_keeps_or_writes_to_are_never_used_again():
    envs = dummy_snake.sb3.VecEnv(2, size=20)
    envs.reset()
    kept = envs.step(np.zeros(2, int))[3][0]
    kept["mine"] = 1
    for _ in range(5):
        infos = envs.step(np.zeros(2, int))[3]
        assert infos == [{}, {}]
        infos[1]["written"] = True
    assert kept == {"mine": 1}


@pytest.mark.parametrize("num_envs", [256, 4099])
def test_the_picture_of_a_large_batch_stays_small(num_envs):
    envs = dummy_snake.sb3.VecEnv(num_envs, render_mode="rgb_array")
    envs.reset()
    assert 500 < max(envs.render().shape) <= 1100
