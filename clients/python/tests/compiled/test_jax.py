"""The JAX env against the vector env, under each of JAX's transformations."""

import pickle
import sys

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import ENV_ID, ROOT, output_of

import dummy_snake
from dummy_snake.jax import Env, State, StepType, make

NUM_ENVS, STEPS, CHUNK = 500, 2000, 50
NUMBERS = "time", "length", "level", "ending"
CASES = {
    "grid": {"size": 6, "apples": 4, "max_idle_steps": 9},
    "window": {"respawn": True, "size": 4, "actions": "absolute", "levels": (5, 1000)},
    "planes": {"size": 5, "respawn": True, "apples": 3, "max_episode_steps": 30},
    "features": {"rewards": {"step": -0.25, "clear": 4}},
    "pixels": {"size": 4, "apples": [(1, 3), (4, 4), (2, 2)]},
}


def keys_of(seeds):
    return jax.vmap(jax.random.key)(jnp.asarray(seeds))


def assert_equal(actual, expected):
    for pair in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        np.testing.assert_array_equal(*pair)


def roll_out(env, states, actions):
    return jax.lax.scan(jax.vmap(env.step), states, actions)


def mostly_greedy(envs, dice):
    wild = dice.integers(envs.single_action_space.n, size=envs.num_envs)
    return np.where(dice.random(envs.num_envs) < 0.1, wild, envs.agent_actions("greedy"))


def assert_shows(timestep, observation, info):
    assert np.array_equal(timestep.observation, observation)
    for key in *NUMBERS, "action_mask":
        assert np.array_equal(timestep.extras[key], info[key]), key


def assert_gives(timestep, reward, terminated, truncated):
    assert np.array_equal(timestep.reward, reward)
    assert np.array_equal(timestep.discount, ~terminated)
    assert np.array_equal(timestep.step_type, 1 + (terminated | truncated))


@pytest.mark.parametrize("observation", CASES)
def test_a_million_steps_with_autoreset_equal_the_vector_envs(observation, closed_later):
    settings, dice = {"observation": observation, **CASES[observation]}, np.random.default_rng(0)
    envs = closed_later(gym.make_vec(ENV_ID, NUM_ENVS, autoreset_mode="SameStep", **settings))
    env = make(**settings)
    states, first = jax.vmap(env.reset)(keys_of(range(7, 7 + NUM_ENVS)))
    assert_shows(first, *envs.reset(seed=7))
    assert first.first().all()
    play, ends = jax.jit(roll_out, static_argnums=0), 0
    for _ in range(STEPS // CHUNK):
        actions, expected = [], []
        for _ in range(CHUNK):
            actions.append(mostly_greedy(envs, dice))
            expected.append(envs.step(actions[-1]))
        states, timesteps = play(env, states, np.array(actions))
        timesteps = jax.device_get(timesteps)
        for index, (seen, *result, info) in enumerate(expected):
            timestep = jax.tree.map(lambda column, index=index: column[index], timesteps)
            assert_shows(timestep, seen, info)
            assert_gives(timestep, *result)
            ended, last_seen = timestep.last(), seen.copy()
            ends += ended.sum()
            if ended.any():
                last_seen[ended] = np.stack(info["final_obs"][ended])
            assert np.array_equal(timestep.extras["next_obs"], last_seen)
            for key in NUMBERS:
                last = np.where(ended, info.get("final_info", info)[key], info[key])
                assert np.array_equal(timestep.extras["final_info"][key], last)
    assert ends > 10 * NUM_ENVS


@pytest.mark.parametrize("observation", CASES)
def test_a_million_steps_without_autoreset_equal_the_vector_envs(observation, closed_later):
    settings, dice = {"observation": observation, **CASES[observation]}, np.random.default_rng(0)
    envs = closed_later(gym.make_vec(ENV_ID, NUM_ENVS, autoreset_mode="Disabled", **settings))
    env = make(autoreset=False, **settings)
    step, reset = (
        jax.jit(jax.vmap(env.step)),
        jax.jit(lambda seeds: jax.vmap(env.reset)(keys_of(seeds))),
    )
    states, ended = None, np.ones(NUM_ENVS, bool)
    for seed in range(0, STEPS * NUM_ENVS, NUM_ENVS):
        if ended.any():
            envs.reset(seed=seed, options={"reset_mask": ended})
            fresh = reset(np.arange(seed, seed + NUM_ENVS))[0].data
            states = State(
                np.where(ended[:, None], fresh, fresh if states is None else states.data)
            )
        actions = mostly_greedy(envs, dice)
        seen, *result, info = envs.step(actions)
        states, timestep = jax.device_get(step(states, actions))
        assert_shows(timestep, seen, info)
        assert_gives(timestep, *result)
        ended = timestep.last()


def test_without_autoreset_an_ended_episode_stays_as_it_is():
    env = make(autoreset=False)
    ended, crash = env.step(env.reset(jax.random.key(0))[0], 1)
    state, timestep = env.step(ended, 2)
    assert (crash.reward, crash.step_type) == (-1, StepType.LAST)
    assert_equal((state, timestep), (ended, crash._replace(reward=0)))


def test_a_level_and_any_kind_of_key():
    env, single = make(), gym.make(ENV_ID)
    for key in jax.random.key(3), jax.random.PRNGKey(3), jax.random.key(3, impl="rbg"):
        assert_shows(env.reset(key)[1], *single.reset(seed=3))
    levels = jax.vmap(lambda level: env.reset(jax.random.key(3), level=level))(jnp.arange(9))[1]
    assert np.array_equal(levels.observation[7], single.reset(options={"level": 7})[0])


def test_vmap_inside_vmap_and_a_state_that_is_stepped_twice():
    env = make(size=5, respawn=True, observation="features")
    actions = jax.random.randint(jax.random.key(0), (3, 40, 4), 0, 3)
    states, _ = jax.vmap(jax.vmap(env.reset))(keys_of(range(12)).reshape(3, 4))
    before = jax.device_get(states).data.copy()
    together = jax.jit(jax.vmap(lambda *arguments: roll_out(env, *arguments)))(states, actions)
    for index in range(3):
        alone = roll_out(env, State(states.data[index]), actions[index])
        assert_equal(jax.tree.map(lambda column, index=index: column[index], together), alone)
    assert np.array_equal(states.data, before)

    root = State(states.data[0, 0])
    children = jax.jit(jax.vmap(env.step, (None, 0)))(root, jnp.arange(3))[0]
    twice = jax.jit(lambda root: [env.step(root, action)[0].data for action in range(3)])(root)
    assert np.array_equal(children.data, twice)
    assert len({bytes(np.asarray(child)) for child in twice}) == 3


def test_an_empty_batch_a_pickle_and_a_gradient_around_a_step():
    env = pickle.loads(pickle.dumps(make(observation="features")))
    states, _ = jax.vmap(env.reset)(keys_of(np.arange(0)))
    assert jax.vmap(env.step)(states, jnp.arange(0))[1].observation.shape == (0, 25)
    state, _ = env.reset(jax.random.key(0))

    def loss(weights):
        return env.step(state, weights[:3].argmax())[1].observation @ weights

    assert np.array_equal(jax.grad(loss)(jnp.ones(25)), env.step(state, 0)[1].observation)


@pytest.mark.parametrize("autoreset", [True, False])
def test_the_way_through_the_host_gives_the_same(monkeypatch, autoreset):
    env = make(size=4, observation="planes", autoreset=autoreset)
    actions = jax.random.randint(jax.random.key(0), (20, 6), 0, 3)

    def play():
        return roll_out(env, jax.vmap(env.reset)(keys_of(range(6)))[0], actions)

    expected = play()
    with monkeypatch.context() as patch:
        patch.setattr(Env, "_through_ffi", Env._through_host)
        jax.clear_caches()
        assert "dummy_snake_step" not in str(jax.make_jaxpr(play)())
        assert_equal(play(), expected)
    jax.clear_caches()


def test_a_program_for_a_gpu_takes_the_way_through_the_host(monkeypatch):
    # JAX cannot lower a real callback for a device that it does not have.
    def marker(env, *_):
        return [jnp.full(like.shape, 123, like.dtype) for like in env._outputs()]

    env = make(size=7)
    state, _ = env.reset(jax.random.key(0))
    monkeypatch.setattr(Env, "_through_host", marker)
    traced = jax.jit(env.step).trace(state, 0)
    for platform, is_direct in ("cpu", True), ("cuda", False), ("tpu", False):
        program = traced.lower(lowering_platforms=(platform,)).as_text()
        assert ("dummy_snake_step" in program, "dense<123>" in program) == (
            is_direct,
            not is_direct,
        )


@pytest.mark.parametrize("action", [-1, 3, 256, 2**31 - 1])
def test_an_action_out_of_range_is_an_error(action):
    env = make()
    state, _ = env.reset(jax.random.key(0))
    with pytest.raises((ValueError, jax.errors.JaxRuntimeError), match="must be 0 \\(straight\\)"):
        jax.block_until_ready(jax.jit(env.step)(state, action))


def test_any_bytes_as_a_state_give_a_result_or_an_error():
    env, dice = make(size=4, apples=6, observation="window"), np.random.default_rng(0)
    state = env.step(env.step(env.reset(jax.random.key(1))[0], 0)[0], 2)[0]
    step, refusals = jax.jit(env.step), 0
    for trial in range(3000):
        data = np.array(state.data) * (trial > 0)
        data[dice.integers(len(data), size=2)] = dice.choice([0, 1, 2, 3, 7, 15, 255], 2)
        try:
            for action in 0, 2, 2:
                (data,), timestep = jax.device_get(step(State(data), action))
            assert timestep.observation.max() <= 10
        except (ValueError, jax.errors.JaxRuntimeError) as error:
            refusals += 1
            assert "a state is damaged" in str(error)  # noqa: PT017
    assert 300 < refusals < 2700


def test_wrong_arguments_are_refused_before_anything_runs():
    env, key = make(), jax.random.key(0)
    state, _ = env.reset(key)
    for error, words, call in [
        (TypeError, "integer", lambda: env.step(state, 1.0)),
        (ValueError, "vmap", lambda: env.step(state, jnp.arange(2))),
        (ValueError, "vmap", lambda: env.reset(jax.random.split(key))),
        (ValueError, "this env's reset", lambda: make(size=5).step(state, 0)),
        (ValueError, "out of range", lambda: env.reset(key, level=2**32)),
        (ValueError, "below 2\\^31", lambda: make(levels=(0, 2**53))),
        (TypeError, "sise", lambda: make(sise=5)),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert dummy_snake.jax.make() == env


def test_the_example_learns_on_each_of_its_seeds():
    example = ROOT / "clients/python/examples/ppo_jax.py"
    printed = output_of(sys.executable, example, "--steps", "300000", "--seeds", "2")
    cleared = [
        float(line.split()[2].rstrip("%"))
        for line in printed.splitlines()
        if line.startswith("seed ")
    ]
    assert len(cleared) == 2
    assert min(cleared) > 80
