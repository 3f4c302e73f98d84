"""Time a snapshot and a restore of a whole batch in-process, for each env."""

import timeit

import gymnasium as gym

from dummy_snake import DummySnakeVectorEnv
from harness import SIZE, print_table
from rows import NUM_ENVS

CALLS = 20


def nanos_an_env(respawn: bool, steps: int) -> list[str]:
    envs = gym.make_vec("DummySnake-v0", NUM_ENVS, size=SIZE, respawn=respawn, threads=1)
    assert isinstance(envs, DummySnakeVectorEnv)
    _, info = envs.reset(seed=0)
    for _ in range(steps):
        *_, info = envs.step(envs.agent_actions("greedy"))
    seconds = min(timeit.repeat(lambda: envs.restore(envs.snapshot()), number=CALLS))
    return [str(respawn), f"{info['length'].mean():.1f}", f"{seconds / CALLS / NUM_ENVS * 1e9:.0f}"]


if __name__ == "__main__":
    lines = [nanos_an_env(False, 0), nanos_an_env(False, 30), nanos_an_env(True, 300)]
    print_table(["respawn", "Mean length", "Nanoseconds an env"], lines)
