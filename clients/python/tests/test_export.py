import gymnasium as gym
import numpy as np
import pytest

import dummy_snake
from dummy_snake import Ending


@pytest.mark.parametrize("actions", ["relative", "absolute"])
def test_an_exported_crash_scores_the_same(make, actions):
    env, rng, endings = make(size=5, apples=12, actions=actions), np.random.default_rng(0), set()
    for seed in range(60):
        _, info = env.reset(seed=seed)
        while info["ending"] == Ending.RUNNING:
            weights = info["action_mask"] + 0.05
            info = env.step(rng.choice(len(weights), p=weights / weights.sum()))[4]
        score = dummy_snake.score(env.export())
        if info["ending"] == Ending.CLEARED:
            assert score.cleared_at == info["time"]
        elif info["ending"] != Ending.TIMEOUT:
            assert (score.seconds, score.ending) == (info["time"], info["ending"])
            assert score.length == info["length"]
        endings.add(info["ending"])
    assert endings >= {Ending.WALL, Ending.BODY}


def test_an_export_has_the_eaten_apples_and_no_refused_call(make):
    env = make(size=4)
    env.reset(options={"apples": [(4, 4), (2, 1)]})
    assert env.export() == "4\n2\n2 1\n4 4\n0\n"
    env.step(2)
    with pytest.raises(ValueError, match="actions"):
        env.step(3)
    with pytest.raises(ValueError, match="level"):
        env.reset(options={"level": -1})
    env.step(1)
    assert env.export() == "4\n2\n2 1\n4 4\n2\n0 D\n1 L\n"


def test_export_needs_an_episode_without_respawn(make):
    with pytest.raises(gym.error.ResetNeeded):
        make().export()
    env = make(respawn=True)
    env.reset()
    with pytest.raises(ValueError, match="respawn"):
        env.export()
