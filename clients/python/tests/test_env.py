import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from support import LEFT, RIGHT, STRAIGHT, assert_same

from dummy_snake import Ending, Heading, State


def play(env, *actions):
    env.reset(seed=0)
    return [env.step(action) for action in actions][-1]


@pytest.mark.parametrize("actions", ["relative", "absolute"])
@pytest.mark.parametrize("observation", ["grid", "window"])
@pytest.mark.parametrize("respawn", [False, True])
@pytest.mark.filterwarnings("error")
def test_check_env_passes_without_warnings(make, actions, observation, respawn):
    check_env(make(actions=actions, observation=observation, respawn=respawn))


def test_the_grid_and_the_state_show_the_same_game(make):
    env = make(size=4, apples=[(1, 2), (2, 2), (4, 4)])
    observation, reward, terminated, truncated, info = play(env, STRAIGHT, RIGHT)
    assert observation.tolist() == [[4, 5, 0, 0], [0, 9, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]]
    assert_same((reward, terminated, truncated), (1.0, False, False))
    assert type(info.pop("level")) is np.int64
    numbers = {"time": np.int64(2), "length": np.int64(3), "ending": np.int64(0)}
    assert_same(info, {**numbers, "action_mask": np.ones(3, np.int8)})
    assert_same(env.observe(), observation)
    assert env.state() == State([(2, 2), (1, 2), (1, 1)], [(4, 4)], Heading.DOWN, 2)


@pytest.mark.parametrize(
    ("actions", "window", "mask"),
    [
        ("relative", [[2, 1, 0], [2, 7, 0], [2, 2, 2]], [1, 0, 1]),
        ("absolute", [[2, 2, 2], [2, 8, 1], [2, 0, 0]], [0, 1, 1, 0]),
    ],
)
def test_the_window_and_the_mask_follow_the_kind_of_action(make, actions, window, mask):
    env = make(apples=[(1, 2)], observation="window", radius=1, actions=actions)
    observation, info = env.reset()
    assert (observation.tolist(), info["action_mask"].tolist()) == (window, mask)


@pytest.mark.parametrize(
    ("settings", "actions", "expected"),
    [
        ({}, [LEFT], (-1.0, True, False, Ending.WALL)),
        (
            {"apples": [(1, 2), (2, 2), (2, 1), (5, 5)]},
            [STRAIGHT, RIGHT, RIGHT, RIGHT],
            (-1.0, True, False, Ending.BODY),
        ),
        ({"apples": [(1, 2)]}, [STRAIGHT], (1.0, True, False, Ending.CLEARED)),
        ({"apples": 0, "max_idle_steps": 2}, [STRAIGHT] * 2, (0.0, False, True, Ending.TIMEOUT)),
        ({"max_idle_steps": 1}, [LEFT], (-1.0, True, False, Ending.WALL)),
    ],
)
def test_a_crash_terminates_and_a_time_limit_truncates(make, settings, actions, expected):
    env = make(**settings)
    _, reward, terminated, truncated, info = play(env, *actions)
    assert (reward, terminated, truncated, info["ending"]) == expected
    assert info["action_mask"].all()
    with pytest.raises(ResetNeeded, match="has ended"):
        env.step(STRAIGHT)


def test_rewards_add_up(make):
    env = make(apples=[(1, 2)], rewards={"apple": 2, "step": -0.5, "clear": 10, "crash": -4})
    assert (play(env, STRAIGHT)[1], play(env, LEFT)[1]) == (11.5, -4.5)


@pytest.mark.parametrize("call", [lambda env: env.step(0), lambda env: env.observe()])
def test_an_env_needs_a_reset_first(make, call):
    with pytest.raises(ResetNeeded):
        call(make())


@pytest.mark.parametrize(
    "action", [3, 256, -1, 2**64, 1.5, 1.0, True, np.True_, "0", None, [0], np.array([0, 0])]
)
def test_a_bad_action_raises_and_moves_nothing(make, action):
    env = make()
    env.reset(seed=0)
    before = env.state()
    with pytest.raises((TypeError, ValueError), match=r"action.* must be .*0.*2"):
        env.step(action)
    assert env.state() == before


@pytest.mark.parametrize("action", [2, np.uint8(2), np.int64(2), np.array(2)])
def test_an_action_may_be_any_integer(make, action):
    env = make()
    play(env, action)
    assert env.state().snake[0] == (2, 1)


def test_a_closed_env_may_be_closed_again_but_not_used(make):
    env = make()
    env.close()
    env.close()
    with pytest.raises(RuntimeError, match="closed"):
        env.reset()
