"""A vector's `render()` under Gymnasium's `RecordVideo`."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers.vector import RecordVideo
from support import ENV_ID, assert_same


@pytest.fixture
def drawn(closed_later):
    def make(num_envs, render_mode="rgb_array", **options):
        envs = closed_later(gym.make_vec(ENV_ID, num_envs, render_mode=render_mode, **options))
        envs.reset(seed=0)
        return envs

    return make


def recorded(envs, folder):
    """The first picture of a video."""
    video = RecordVideo(envs, str(folder / "video"), episode_trigger=lambda _: True)
    video.reset(seed=0)
    picture = video.recorded_frames[0]
    video.close()
    return picture


@pytest.mark.parametrize(
    ("num_envs", "size"), [(7, 12), (256, 12), (1024, 12), (1021, 12), (4096, 12), (64, 1024)]
)
def test_a_video_is_small_at_any_batch_size(drawn, tmp_path, num_envs, size):
    picture = recorded(drawn(num_envs, size=size, observation="features"), tmp_path)
    assert 800 <= max(picture.shape) <= 1100
    assert [video.suffix for video in (tmp_path / "video").iterdir()] == [".mp4"]


def test_by_default_each_frame_is_its_envs_board(drawn):
    envs = drawn(1024)
    frames = envs.render()
    envs.restore(envs.snapshot([1000]), [3])
    assert not np.array_equal(frames[3], frames[1000])
    assert_same(envs.render()[3], frames[1000])


@pytest.mark.parametrize("num_envs", [6, 1000, 1024])
def test_a_video_shows_the_chosen_envs_whole(drawn, tmp_path, num_envs):
    envs = pickle.loads(pickle.dumps(drawn(num_envs, render_envs=np.array([5, 2]))))
    boards = np.hstack(envs._call("render", [5, 2]))
    assert_same(recorded(envs, tmp_path)[: boards.shape[0], : boards.shape[1]], boards)


def test_choosing_every_env_gives_full_frames_and_text_has_only_the_chosen(drawn):
    envs = drawn(20, render_envs=range(20))
    assert_same(envs.render(), envs.call("render"))
    envs = drawn(20, "ansi", render_envs=[7])
    assert envs.render() == (envs.call("render")[7],)


@pytest.mark.parametrize("chosen", [[], [4], [1, 1], [0.5], 2])
def test_a_bad_choice_is_refused(drawn, chosen):
    with pytest.raises((TypeError, ValueError), match="render_envs must"):
        drawn(4, render_envs=chosen)
