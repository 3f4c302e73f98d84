import numpy as np
import pytest

from dummy_snake import DummySnakeEnv, DummySnakeVectorEnv

BOARD = "5\n2\n1 3\n4 2\n"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": 1}, "size must be from 2 to 1024, not 1"),
        ({"size": 1025}, "size must be from 2 to 1024, not 1025"),
        ({"size": 2**70}, "size.*(integer|too large)"),
        ({"size": 6.5}, "size.*integer"),
        ({"size": "6"}, "size.*integer"),
        ({"sise": 6}, "sise.*size"),
        ({"apples": 144}, "apples must be from 0 to 143"),
        ({"apples": [(2, 2), (0, 3)]}, r"apples\[1\].*from 1 to 12"),
        ({"apples": [(1, 1)]}, r"apples\[0\].*any other cell"),
        ({"apples": [(2, 2), (2, 2)]}, r"apples\[1\] repeats"),
        ({"apples": [(2, 2, 2)]}, r"apples.*a count, or a list of \(row, column\)"),
        ({"apples": True}, r"apples.*a count, or a list of \(row, column\)"),
        ({"board": BOARD, "size": 5}, "board takes the place of size and apples"),
        ({"board": "5\n1\n9 9\n"}, "board: line 3.*1 to 5"),
        ({"board": "missing.txt"}, "board.*missing.txt.*check the path"),
        ({"board": 5}, "board.*text, bytes or a path"),
        ({"respawn": "no"}, "respawn must be True or False"),
        ({"levels": (-1, 5)}, "start of levels must be from 0"),
        ({"levels": (0, 0)}, "count of levels must be from 1"),
        ({"levels": 5}, "levels.*(Sequence|start)"),
        ({"levels": (1, 2, 3)}, "levels.*(2|start)"),
        ({"levels": range(0, 9, 2)}, "levels must be a range with a step of 1"),
        ({"levels": range(5, 5)}, "count of levels must be from 1"),
        ({"seed": 0}, r"argument 'seed'; give it to reset\(\)"),
        ({"actions": 4}, "actions.*relative.*absolute"),
        ({"rewards": 1}, "rewards must be a mapping such as"),
        ({"actions": "diagonal"}, "actions.*relative.*absolute"),
        ({"observation": "sound"}, "observation.*grid.*window"),
        ({"radius": 3}, "radius is allowed only when observation is window"),
        ({"observation": "window", "radius": 0}, "radius must be from 1 to 1024"),
        ({"rewards": {"aple": 1}}, "rewards.*aple.*apple.*crash.*step.*clear"),
        ({"rewards": {"step": float("nan")}}, "rewards.step must be a finite number"),
        ({"max_idle_steps": 0}, "max_idle_steps must be at least 1"),
        ({"threads": 0}, "threads must be from 1 to 1024"),
        ({"threads": 1.5}, "threads.*integer"),
        ({"render_mode": "smell"}, "render_mode must be one of"),
    ],
    ids=str,
)
def test_a_bad_setting_is_named_with_what_is_allowed(address, settings, message):
    # Not `gym.make`, which adds every argument's name to the message.
    for kind in (DummySnakeEnv, DummySnakeVectorEnv):
        with pytest.raises((TypeError, ValueError), match=message):
            kind(address=address, **settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"num_envs": 0}, "num_envs must be from 1 to"),
        ({"num_envs": 2**70}, "num_envs.*too large"),
        ({"num_envs": 1.5}, "num_envs.*integer"),
        ({"num_envs": 1, "max_episode_steps": 0}, "max_episode_steps must be at least 1"),
        ({"num_envs": 1, "autoreset_mode": "never"}, "autoreset_mode.*NextStep.*SameStep"),
    ],
)
def test_a_bad_vector_setting_is_named_with_what_is_allowed(make_vec, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make_vec(**settings)


def test_a_batch_that_could_never_fit_is_refused_when_it_is_made(make_vec):
    with pytest.raises(MemoryError, match="lower num_envs or size"):
        make_vec(2**24, size=1024)


@pytest.mark.parametrize(("settings", "apples"), [({}, 12), ({"respawn": True}, 1)])
def test_the_default_board_is_12_by_12(make, settings, apples):
    observation, _ = make(**settings).reset()
    assert (observation.shape, (observation == 1).sum()) == ((12, 12), apples)


def test_a_range_of_levels_is_those_levels(make_vec):
    _, info = make_vec(64, levels=range(5, 7)).reset(seed=0)
    assert set(info["level"]) == {5, 6}


def test_settings_may_be_numpy_values(make):
    env = make(size=np.int32(5), apples=np.array([[1, 3], [4, 2]]), respawn=np.True_)
    assert env.reset()[0].shape == (5, 5)
    assert env.state().apples == [(1, 3), (4, 2)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_board_is_text_bytes_or_a_path(make, tmp_path, encoding):
    path = tmp_path / "board.txt"
    path.write_text(BOARD, encoding, newline="\r\n")
    for board in (BOARD, BOARD + "1\n3 D\n", path.read_bytes(), path, str(path)):
        env = make(board=board)
        assert env.reset()[0].shape == (5, 5)
        assert env.state().apples == [(1, 3), (4, 2)]


def test_a_missing_board_file_is_reported(make, tmp_path):
    with pytest.raises(FileNotFoundError):
        make(board=tmp_path / "missing.txt")
