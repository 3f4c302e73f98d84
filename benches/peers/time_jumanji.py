"""Measure Jumanji's Snake-v1 on the CPU: a jitted call a step, or many steps in `lax.scan`."""

from typing import Any

import jax
import jumanji
import numpy as np
from jumanji.wrappers import AutoResetWrapper

from benches.harness import SIZE, arguments, random_actions, report_rate

SCAN_STEPS = 32


def main(num_envs: int, scan: bool = False) -> None:
    jax.config.update("jax_platforms", "cpu")
    # Repeats share a scratch directory, so only the first has to compile.
    jax.config.update("jax_compilation_cache_dir", "jax-cache")
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)

    env = AutoResetWrapper(jumanji.make("Snake-v1", num_rows=SIZE, num_cols=SIZE))
    states, _ = jax.jit(jax.vmap(env.reset))(jax.random.split(jax.random.PRNGKey(0), num_envs))
    step_all = jax.vmap(env.step)

    def step_unobserved(states: Any, actions: Any) -> tuple[Any, Any]:
        # With only rewards kept, the compiler drops the observations.
        states, timesteps = step_all(states, actions)
        return states, timesteps.reward

    def roll_out(states: Any, actions: Any) -> Any:
        return jax.lax.scan(step_unobserved, states, actions)

    advance = jax.jit(roll_out if scan else step_all)

    def step(actions: Any) -> int:
        nonlocal states
        states, _ = jax.block_until_ready(advance(states, actions))
        # The wrapper resets within the step, so every action is a move.
        return int(actions.size)

    shape = (SCAN_STEPS, num_envs) if scan else (num_envs,)
    report_rate(step, jax.device_put(random_actions(*shape, dtype=np.int32)))


if __name__ == "__main__":
    main(**arguments())
