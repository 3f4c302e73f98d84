import numpy as np
import pytest
from support import LEFT, STRAIGHT, assert_same, rollout


def levels(env, seed):
    return [env.reset(seed=seed)[1]["level"], env.reset()[1]["level"], env.reset()[1]["level"]]


@pytest.mark.parametrize(
    ("seed", "seeds"),
    [
        (0, [0, 1, 2]),
        (np.int64(7), [7, 8, 9]),
        ([9, 0, 2**64 - 1], [9, 0, 2**64 - 1]),
        (np.array([2**63, 4, 4], np.uint64), [2**63, 4, 4]),
    ],
)
def test_each_env_follows_the_stream_of_its_own_seed(make, make_vec, seed, seeds):
    assert np.transpose(levels(make_vec(3), seed)).tolist() == [levels(make(), s) for s in seeds]


def test_a_seed_is_never_ignored(make_vec):
    envs = make_vec(4, size=4, respawn=True)
    first, other, again = rollout(envs, 0), rollout(envs, 100), rollout(envs, 0)
    assert_same(again, first)
    assert not np.array_equal(other[0][1]["level"], first[0][1]["level"])


def test_seed_0_is_a_seed_and_no_seed_is_a_fresh_episode(make):
    assert levels(make(), 0) == levels(make(), 0)
    assert levels(make(), None) != levels(make(), None)


def test_none_in_a_list_of_seeds_continues_that_stream(make, make_vec):
    envs = make_vec(2)
    envs.reset(seed=[1, 2])
    _, info = envs.reset(seed=[None, 2])
    assert info["level"].tolist() == [levels(make(), 1)[1], levels(make(), 2)[0]]


@pytest.mark.parametrize("seed", [-1, 1.5, "1", True, [1], [1, -1]])
def test_a_bad_seed_is_refused(make, make_vec, seed):
    for env in (make(), make_vec(2)):
        with pytest.raises((TypeError, ValueError), match="seed must be"):
            env.reset(seed=seed)


def test_episodes_draw_from_the_range_of_levels(make_vec):
    assert set(make_vec(100, levels=(5, 3)).reset(seed=0)[1]["level"]) == {5, 6, 7}


def test_a_level_gives_its_board_again(make):
    env = make()
    first = env.reset(seed=1)
    assert_same(env.reset(seed=2, options={"level": first[1]["level"]}), first)


def test_options_pick_the_board_of_one_episode_only(make):
    env = make()
    env.reset(seed=3, options={"apples": [(2, 2)], "level": 4})
    assert env.state().apples == [(2, 2)]
    assert env.reset()[1]["level"] == levels(make(), 3)[1]
    assert len(env.state().apples) == 12


@pytest.mark.parametrize(("level", "expected"), [(4, [4, 4]), (np.array([4, 9]), [4, 9])])
def test_level_is_one_value_or_one_an_env(make_vec, level, expected):
    assert make_vec(2).reset(options={"level": level})[1]["level"].tolist() == expected


@pytest.mark.parametrize(
    ("apples", "counts"),
    [
        (3, [3, 3]),
        ([1, 4], [1, 4]),
        ([], [0, 0]),
        ([(2, 2), (3, 3)], [2, 2]),
        ([[(2, 2), (3, 3)], [(4, 4)]], [2, 1]),
        ([[], 5], [0, 5]),
    ],
)
def test_apples_is_one_value_or_one_an_env(make_vec, apples, counts):
    envs = make_vec(2)
    envs.reset(options={"apples": apples})
    assert [len(state.apples) for state in envs.state()] == counts


def test_a_partial_reset_leaves_the_other_envs_and_the_options(make_vec):
    envs = make_vec(3)
    envs.reset(seed=0)
    envs.step([STRAIGHT, STRAIGHT, LEFT])
    before = envs.state([0, 2])
    options = {"reset_mask": np.array([False, True, False]), "level": [1, 2, 3]}
    _, info = envs.reset(options=options)
    assert_same(options, {"reset_mask": np.array([False, True, False]), "level": [1, 2, 3]})
    assert (info["level"][1], envs.state([0, 2])) == (2, before)
    # The last env still owes its autoreset.
    assert envs.step([STRAIGHT] * 3)[4]["time"].tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"levle": 1}, "levle.*level"),
        ({"level": [1, -1]}, "env 1: level must be from 0 to 9007199254740991"),
        ({"level": 1.5}, "level.*integer"),
        ({"level": [1, 2, 3]}, "level must be one value or 2"),
        ({"apples": [(13, 1)]}, "apples.*from 1 to 12"),
        ({"apples": [1, 144]}, "env 1: apples must be from 0 to 143"),
        ({"reset_mask": [1, 0]}, "reset_mask must hold bools"),
        ({"reset_mask": np.ones(3, bool)}, r"reset_mask must have shape \(2,\)"),
        ({"reset_mask": np.zeros(2, bool)}, "reset_mask.*at least one True"),
    ],
)
def test_bad_options_are_named_and_change_nothing(make_vec, options, message):
    envs, twin = make_vec(2), make_vec(2)
    assert_same(rollout(envs), rollout(twin))
    with pytest.raises((TypeError, ValueError), match=message):
        envs.reset(seed=99, options=options)
    assert_same(envs.step([0, 0]), twin.step([0, 0]))
    assert_same(envs.reset(), twin.reset())
