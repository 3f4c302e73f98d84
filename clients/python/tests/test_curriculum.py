"""Levels and apples that last for all later episodes."""

import copy
import signal
import sys
import threading

import gymnasium as gym
import numpy as np
import pytest
from support import ENV_ID, ROOT, assert_same

import dummy_snake

CHANGES = [
    {"levels": (100, 3)},
    {"apples": 30},
    {"levels": range(9, 12), "apples": [(2, 2), (1, 3)]},
]


def play(envs, steps=60):
    actions = np.random.default_rng(0).integers(3, size=(steps, envs.num_envs))
    return list(map(envs.step, actions))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("change", CHANGES, ids=str)
def test_later_episodes_are_those_of_envs_with_these_settings(make_vec, mode, change):
    changed, made = (make_vec(9, size=6, autoreset_mode=mode, **own) for own in ({}, change))
    changed.set_curriculum(**change)
    assert_same(copy.deepcopy(changed).reset(seed=0), made.reset(seed=0))
    assert_same([changed.reset(seed=0), play(changed)], [made.reset(seed=0), play(made)])


def test_it_spares_running_episodes_and_other_envs_and_keeps_what_is_left_out(make_vec):
    envs = make_vec(4, size=6)
    before, _ = envs.reset(seed=0)
    envs.set_curriculum(apples=1)
    envs.set_curriculum(levels=(7, 1), indices=[1, 2])
    envs.call("set_curriculum", apples=2)
    envs.set_curriculum(apples=3, indices=[2])
    envs.set_curriculum(apples=4, indices=[])
    assert_same(envs.observe(), before)
    _, info = envs.reset()
    assert [len(state.apples) for state in envs.state()] == [2, 2, 3, 2]
    assert list(info["level"] == 7) == [False, True, True, False]
    envs.reset(options={"level": 8, "apples": 5})
    assert (len(envs.state()[1].apples), envs.reset()[1]["level"][1]) == (5, 7)


@pytest.mark.parametrize("change", CHANGES, ids=str)
def test_a_snapshot_and_a_copy_keep_it(make_vec, closed_later, change):
    envs, fresh = make_vec(5, size=6), make_vec(5, size=6)
    envs.reset(seed=0)
    without, usual = envs.snapshot(), play(envs)
    envs.set_curriculum(**change)
    fresh.restore(envs.snapshot())
    copied = closed_later(copy.deepcopy(envs))
    assert_same([play(fresh), play(copied)], 2 * [play(envs)])
    envs.restore(without)
    assert_same(play(envs), usual)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, "levels, apples or both"),
        ({"apples": 36}, "0 to 35"),
        ({"levels": (0, 0), "apples": 1}, "count"),
        ({"apples": 1, "indices": [2]}, "indices"),
    ],
)
def test_a_bad_change_is_refused_and_changes_nothing(make_vec, change, message):
    envs = make_vec(2, size=6)
    envs.reset(seed=0)
    before = envs.snapshot()
    with pytest.raises(ValueError, match=message):
        envs.set_curriculum(**change)
    assert envs.snapshot() == before


def test_an_episode_under_a_curriculum_is_a_row(make):
    env = make(size=6)
    env.set_curriculum(apples=2)
    env.reset(seed=0)
    while not any(env.step(env.agent_actions("greedy"))[2:4]):
        pass
    (result,) = dummy_snake.score_rows([env.row()])
    assert (result["ending"], result["apples_eaten"]) == ("cleared", 2)


@pytest.mark.skipif(sys.platform != "linux", reason="shares a port")
@pytest.mark.parametrize("steps", [20, 1500], ids=["from the journal", "from its snapshot"])
def test_recovery_keeps_it(mortal, closed_later, steps):
    def history(address):
        envs = closed_later(gym.make_vec(ENV_ID, 4, size=6, address=address))
        results = [envs.reset(seed=0)]
        for change in CHANGES:
            envs.set_curriculum(**change)
            results += play(envs, steps)
            if address:
                mortal.restart()
        return results + play(envs)

    assert_same(history(mortal.address), history(None))


@pytest.mark.skipif(sys.platform != "linux", reason="freezes the server")
def test_a_change_that_ctrl_c_cut_short_is_not_made_later(own_server, closed_later):
    remote, local = (
        closed_later(gym.make_vec(ENV_ID, 4, address=at)) for at in (own_server.address, None)
    )
    for envs in remote, local:
        envs.reset(seed=0)
        play(envs)
    with own_server.frozen(), pytest.raises(KeyboardInterrupt):  # noqa: PT012
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        remote.set_curriculum(levels=(5, 1))
    assert_same([remote.reset(), play(remote)], [local.reset(), play(local)])


def test_a_stored_snapshot_of_format_2_opens_with_its_curricula(make_vec):
    restored, original = make_vec(3, size=6), make_vec(3, size=6)
    original.reset(seed=0)
    original.set_curriculum(levels=(100, 3), apples=30, indices=[0])
    original.set_curriculum(apples=[(2, 2), (1, 3)], indices=[1])
    play(original)
    restored.restore((ROOT / "tests/data/format-2.snapshot").read_bytes())
    assert_same(play(restored), play(original))
