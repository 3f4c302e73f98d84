"""Measure dummy_snake.jax with `vmap` inside `lax.scan`. Every window is drawn."""

from typing import Any

import jax
import numpy as np

import dummy_snake
from benches.harness import SIZE, arguments, random_actions, report_rate

SCAN_STEPS = 32


def main(num_envs: int) -> None:
    env = dummy_snake.jax.make(size=SIZE, respawn=True, actions="absolute", observation="window")
    states, _ = jax.vmap(env.reset)(jax.random.split(jax.random.key(0), num_envs))

    def step_all(states: Any, actions: Any) -> tuple[Any, Any]:
        states, timesteps = jax.vmap(env.step)(states, actions)
        return states, timesteps.reward

    roll_out = jax.jit(lambda states, actions: jax.lax.scan(step_all, states, actions))

    def step(actions: Any) -> int:
        nonlocal states
        states, _ = jax.block_until_ready(roll_out(states, actions))
        # An episode restarts within the step, so every action is a move.
        return int(actions.size)

    report_rate(step, jax.device_put(random_actions(SCAN_STEPS, num_envs, dtype=np.int32)))


if __name__ == "__main__":
    main(**arguments())
