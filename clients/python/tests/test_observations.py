"""The planes, features and pixels against plain versions made from `state()`, and rendering."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support import LEFT, RIGHT, STRAIGHT, assert_same, rollout

STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1)]


def states_and_observations(env):
    """From a mix of good and random play, so that snakes are long and short."""
    rng = np.random.default_rng(0)
    observation, _ = env.reset(seed=0)
    for _ in range(400):
        yield env.state(), observation
        action = env.agent_actions("random" if rng.random() < 0.1 else "greedy")
        observation, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            yield env.state(), observation
            observation, _ = env.reset()


@pytest.mark.parametrize("size", [2, 7])
def test_planes_show_head_body_tail_apples_and_order(make, size):
    env = make(size=size, apples=2, respawn=True, observation="planes")
    for state, observation in states_and_observations(env):
        planes = np.zeros((5, size + 1, size + 1), np.float32)
        planes[(0, *state.snake[0])] = (state.heading + 1) / 4
        planes[(2, *state.snake[-1])] = 1
        for place, cell in enumerate(reversed(state.snake), 1):
            planes[(1, *cell)], planes[(4, *cell)] = 1, place / len(state.snake)
        for cell in state.apples:
            planes[(3, *cell)] = 1
        assert_same(observation, planes[:, 1:, 1:])


def plain_features(state, size, up):
    (row, column), sides = state.snake[0], STEPS[up:] + STEPS[:up]
    rays = []
    for down, right in sides:
        line = [(row + down * far, column + right * far) for far in range(1, size + 1)]
        blocked = [cell in state.snake or not 1 <= min(cell) <= max(cell) <= size for cell in line]
        rays.append(line[: blocked.index(True)])

    def offset(cell):
        return np.array(sides[:2]) @ (cell[0] - row, cell[1] - column)

    nearest = offset(min(state.apples or [(row, column)], key=lambda cell: sum(abs(offset(cell)))))
    return [
        *(not ray for ray in rays),
        *(len(ray) / size for ray in rays),
        *(
            max([(cell in state.apples) / far for far, cell in enumerate(ray, 1)], default=0)
            for ray in rays
        ),
        *nearest / size,
        *np.sign(nearest),
        sum(abs(nearest)) / (2 * size),
        *offset(state.snake[-1]) / size,
        *np.eye(4)[state.heading],
        len(state.snake) / size**2,
        len(state.apples) / size**2,
    ]


@pytest.mark.parametrize("actions", ["relative", "absolute"])
@pytest.mark.parametrize(
    "settings",
    [
        {"size": 3},
        {"size": 9, "apples": 4, "respawn": True},
        {"size": 14, "apples": 40},
        {"size": 14, "apples": 120, "respawn": True},
    ],
)
def test_features_are_as_documented(make, actions, settings):
    env = make(observation="features", actions=actions, **settings)
    for state, observation in states_and_observations(env):
        up = state.heading if actions == "relative" else 0
        assert observation in env.observation_space
        np.testing.assert_allclose(observation, plain_features(state, settings["size"], up), 1e-6)


@pytest.mark.parametrize(("size", "side"), [(2, 36), (9, 44), (12, 42), (100, 306)])
def test_pixels_are_large_enough_for_a_network(make, size, side):
    observation, _ = make(size=size, observation="pixels").reset(seed=0)
    assert (observation.shape, observation.dtype) == ((side, side, 3), np.uint8)


def test_pixels_tell_every_two_grids_apart(make):
    settings = {"size": 12, "apples": 1, "respawn": True}
    grids = states_and_observations(make(**settings))
    pictures = states_and_observations(make(observation="pixels", **settings))
    pairs = {(a.tobytes(), b.tobytes()) for (_, a), (_, b) in zip(grids, pictures, strict=True)}
    assert len(pairs) == len({grid for grid, _ in pairs}) == len({picture for _, picture in pairs})


@pytest.mark.parametrize("observation", ["planes", "features", "pixels"])
class TestEachObservation:
    def test_check_env_passes(self, make, observation):
        check_env(make(observation=observation))

    @pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
    def test_the_vector_equals_single_envs(self, make_vec, observation, mode):
        settings = {"size": 4, "respawn": True, "observation": observation}
        ours = make_vec(5, autoreset_mode=mode, **settings)
        theirs = make_vec(
            5, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **settings
        )
        assert_same(rollout(ours, steps=60), rollout(theirs, steps=60))

    def test_threads_change_nothing(self, make_vec, observation):
        settings = {"size": 30, "respawn": True, "apples": 300, "observation": observation}
        one, three = (make_vec(701, threads=threads, **settings) for threads in (1, 3))
        assert_same(rollout(three, steps=4), rollout(one, steps=4))


def test_ansi_draws_the_board_and_marks_a_crash(make):
    env = make(size=2, apples=[(2, 2)], render_mode="ansi")
    env.reset()
    before = env.render()
    assert before == "########\n##@>. ##\n##. ()##\n########\n"
    env.step(LEFT)
    assert env.render().splitlines()[0] != "########"


def test_a_vector_renders_what_its_envs_would(make, make_vec):
    drawn = {"size": 8, "render_mode": "rgb_array"}
    envs, env = make_vec(3, **drawn), make(**drawn)
    envs.reset(seed=0)
    envs.step([LEFT, STRAIGHT, RIGHT])
    env.reset(seed=2)
    env.step(RIGHT)
    assert len(envs.render()) == 3
    assert_same(envs.render()[2], env.render())
    assert make().render() is None


# Both libraries warn of their own deprecations.
@pytest.mark.filterwarnings("ignore")
def test_record_video_and_human_rendering_work(make, tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    import pygame
    from gymnasium.wrappers import HumanRendering, RecordVideo
    from moviepy import VideoFileClip

    with RecordVideo(make(size=4, render_mode="rgb_array"), str(tmp_path)) as env:
        env.reset(seed=0)
        for _ in range(4):
            env.step(STRAIGHT)
    with VideoFileClip(next(tmp_path.glob("*.mp4"))) as clip:
        assert round(clip.duration * clip.fps) == 5

    with HumanRendering(make(size=4, render_mode="rgb_array")) as env:
        env.reset(seed=0)
        assert_same(pygame.surfarray.array3d(env.window).swapaxes(0, 1), env.unwrapped.render())
