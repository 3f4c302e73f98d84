"""PPO with the whole loop compiled. It trains several seeds at once, and tests on unseen levels.

pip install jax
python ppo_jax.py
"""

import argparse
import time
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
from jax import Array

import dummy_snake

TRAIN_LEVELS, TEST_LEVELS = range(1_000_000, 2_000_000), range(1000)
REWARDS = {"apple": 1.0, "crash": -20.0}
NUM_ENVS, ROLLOUT_STEPS, HIDDEN_UNITS = 128, 32, 32
MINIBATCHES, LEARNING_RATE, GRADIENT_NORM_MAX = 8, 2e-2, 0.5
DISCOUNT, GAE_LAMBDA, CLIP, ENTROPY_WEIGHT = 0.9, 0.9, 0.2, 0.01

Layers: TypeAlias = list[tuple[Array, Array]]

env = dummy_snake.jax.make(observation="features", levels=TRAIN_LEVELS, rewards=REWARDS)
test_env = dummy_snake.jax.make(observation="features", autoreset=False)


class Samples(NamedTuple):
    observations: Array
    masks: Array
    actions: Array
    log_probs: Array
    advantages: Array
    returns: Array


class Learner(NamedTuple):
    """The network, and Adam's two moments and its count of steps."""

    layers: Layers
    means: Layers
    squares: Layers
    updates: Array


def new_layers(key: Array) -> Layers:
    widths = (
        env.observation_spec.shape[0],
        HIDDEN_UNITS,
        HIDDEN_UNITS,
        env.action_spec.num_values + 1,
    )
    noise = jax.random.uniform(key, (3, max(widths), max(widths)), minval=-1)
    return [
        (layer[:inputs, :outputs] * inputs**-0.5, jnp.zeros(outputs))
        for layer, (inputs, outputs) in zip(noise, pairwise(widths), strict=True)
    ]


def outputs_of(layers: Layers, observations: Array, masks: Array) -> tuple[Array, Array]:
    """The log-probability of each action, and the value of the state."""
    for weights, biases in layers[:-1]:
        observations = jax.nn.relu(observations @ weights + biases)
    outputs = observations @ layers[-1][0] + layers[-1][1]
    # Not minus infinity, which would make the entropy NaN.
    return jax.nn.log_softmax(jnp.where(masks, outputs[..., :-1], -1e9)), outputs[..., -1]


def roll_out(layers: Layers, playing: Any, key: Array) -> tuple[Any, Samples]:
    def step(playing: Any, noise: Array) -> tuple[Any, Any]:
        states, observations, masks = playing
        log_probs, values = outputs_of(layers, observations, masks)
        actions = jax.nn.one_hot((log_probs + noise).argmax(-1), len(noise.T))
        states, timestep = jax.vmap(env.step)(states, actions.argmax(-1))
        taken = observations, masks, actions, (actions * log_probs).sum(-1)
        results = (
            values,
            timestep.reward,
            timestep.discount,
            timestep.last(),
            timestep.extras["next_obs"],
        )
        return (states, timestep.observation, timestep.extras["action_mask"]), (taken, results)

    def look_back(later: Array, step: Any) -> tuple[Array, Array]:
        error, ended = step
        advantage = error + DISCOUNT * GAE_LAMBDA * later * ~ended
        return advantage, advantage

    noise = jax.random.gumbel(key, (ROLLOUT_STEPS, NUM_ENVS, env.action_spec.num_values))
    playing, (taken, (values, rewards, discounts, ended, seen_next)) = jax.lax.scan(
        step, playing, noise
    )
    # `next_obs` is from before any restart, so a truncated episode bootstraps from its own end.
    errors = (
        rewards + DISCOUNT * discounts * outputs_of(layers, seen_next, jnp.array(True))[1] - values
    )
    _, advantages = jax.lax.scan(look_back, jnp.zeros(NUM_ENVS), (errors, ended), reverse=True)
    return playing, Samples._make([*taken, advantages, advantages + values])


def loss_of(layers: Layers, batch: Samples) -> Array:
    log_probs, values = outputs_of(layers, batch.observations, batch.masks)
    ratios = jnp.exp((batch.actions * log_probs).sum(-1) - batch.log_probs)
    advantages = (batch.advantages - batch.advantages.mean()) / (batch.advantages.std() + 1e-8)
    gain = jnp.minimum(ratios * advantages, ratios.clip(1 - CLIP, 1 + CLIP) * advantages)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(-1)
    return (0.5 * (values - batch.returns) ** 2 - gain - ENTROPY_WEIGHT * entropy).mean()


def learn(total: int, learner: Learner, batch: Samples) -> tuple[Learner, None]:
    """One step of Adam, whose learning rate falls to 0 over `total` steps."""
    gradients, count = jax.grad(loss_of)(learner.layers, batch), learner.updates + 1
    norm = jnp.sqrt(sum((leaf**2).sum() for leaf in jax.tree.leaves(gradients)))
    scale = jnp.minimum(1, GRADIENT_NORM_MAX / norm)
    means = jax.tree.map(lambda old, new: 0.9 * old + 0.1 * scale * new, learner.means, gradients)
    squares = jax.tree.map(
        lambda old, new: 0.999 * old + 0.001 * (scale * new) ** 2, learner.squares, gradients
    )
    rate = LEARNING_RATE * (1 - count / total) * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
    layers = jax.tree.map(
        lambda old, mean, square: old - rate * mean / (jnp.sqrt(square) + 1e-8),
        learner.layers,
        means,
        squares,
    )
    return Learner(layers, means, squares, count), None


def train(updates: int, key: Array) -> Layers:
    def minibatches(column: Array) -> Array:
        """Each has some of the envs, which are independent, so nothing needs shuffling."""
        return column.swapaxes(0, 1).reshape(MINIBATCHES, -1, *column.shape[2:])

    def update(carry: tuple[Learner, Any], key: Array) -> tuple[tuple[Learner, Any], None]:
        learner, playing = carry
        playing, samples = roll_out(learner.layers, playing, key)
        learner, _ = jax.lax.scan(
            partial(learn, updates * MINIBATCHES), learner, jax.tree.map(minibatches, samples)
        )
        return (learner, playing), None

    keys = jax.random.split(key, 1 + NUM_ENVS + updates)
    layers = new_layers(keys[0])
    zeros = jax.tree.map(jnp.zeros_like, layers)
    states, first = jax.vmap(env.reset)(keys[1 : 1 + NUM_ENVS])
    start = (
        Learner(layers, zeros, zeros, jnp.zeros(())),
        (states, first.observation, first.extras["action_mask"]),
    )
    (learner, _), _ = jax.lax.scan(update, start, keys[1 + NUM_ENVS :])
    return learner.layers


def test(layers: Layers) -> tuple[Array, Array]:
    """The share of the test levels that the likeliest actions clear, and their mean steps."""

    def step(playing: Any) -> Any:
        states, timestep = playing
        log_probs, _ = outputs_of(layers, timestep.observation, timestep.extras["action_mask"])
        return jax.vmap(test_env.step)(states, log_probs.argmax(-1))

    levels = jnp.arange(TEST_LEVELS.start, TEST_LEVELS.stop)
    start = jax.vmap(lambda level: test_env.reset(jax.random.key(0), level=level))(levels)
    _, end = jax.lax.while_loop(lambda playing: ~playing[1].last().all(), step, start)
    cleared = end.extras["ending"] == dummy_snake.Ending.CLEARED
    return cleared.mean(), end.extras["time"].mean(where=cleared)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train PPO in JAX on several seeds, and test it.")
    parser.add_argument("--steps", type=int, default=2_500_000, help="of each seed")
    parser.add_argument("--seeds", type=int, default=3, help="how many are trained at once")
    args = parser.parse_args()
    if args.steps < 1 or args.seeds < 1:
        parser.error("--steps and --seeds must be at least 1")

    began, updates = time.perf_counter(), -(-args.steps // (NUM_ENVS * ROLLOUT_STEPS))
    experiment = jax.jit(jax.vmap(lambda seed: test(train(updates, jax.random.key(seed)))))
    results = jax.device_get(experiment(jnp.arange(args.seeds)))
    for seed, (cleared, steps) in enumerate(zip(*results, strict=True)):
        print(f"seed {seed} {cleared:7.1%} of unseen levels cleared, in {steps:.1f} steps")
    print(f"{time.perf_counter() - began:.1f} s, compiling included")


if __name__ == "__main__":
    main()
