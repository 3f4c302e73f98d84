"""Measure `features` on default boards, as a good player meets them, through one interface."""

import sys
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

import dummy_snake
from benches.harness import RATE, READY, arguments, report_rate

NUM_ENVS = 4096
RECORDED_STEPS = 1500
RUN_EPISODES = 100_000
SETTINGS: dict[str, Any] = {"observation": "features", "threads": 1}


def recorded(autoreset_mode: str) -> list[NDArray[np.int64]]:
    """What `greedy` does from seed 0."""
    envs = dummy_snake.DummySnakeVectorEnv(NUM_ENVS, autoreset_mode=autoreset_mode, **SETTINGS)
    envs.reset(seed=0)
    actions = []
    for _ in range(RECORDED_STEPS):
        actions.append(envs.agent_actions("greedy"))
        envs.step(actions[-1])
    return actions


def time_vector() -> None:
    envs = dummy_snake.DummySnakeVectorEnv(NUM_ENVS, **SETTINGS)
    actions = recorded("NextStep")

    def step(index: int) -> int:
        if index == 0:
            envs.reset(seed=0)
        _, _, terminated, truncated, _ = envs.step(actions[index])
        return NUM_ENVS - int(np.count_nonzero(terminated | truncated))

    report_rate(step, range(RECORDED_STEPS))


def time_sb3() -> None:
    envs = dummy_snake.sb3.VecEnv(NUM_ENVS, **SETTINGS)
    actions = recorded("SameStep")

    def step(index: int) -> int:
        if index == 0:
            envs.seed(0)
            envs.reset()
        # A trainer holds one step's result while it asks for the next.
        held[0] = envs.step(actions[index])
        return NUM_ENVS

    held: list[object] = [None]
    report_rate(step, range(RECORDED_STEPS))


def time_policy() -> None:
    """Counted steps a second. The policy's answers are recorded first, so it takes no time."""
    answers: list[NDArray[np.int64]] = []

    def towards_apple(features: NDArray[np.float32], info: dict[str, Any]) -> NDArray[np.int64]:
        ahead, right = features[:, 14], features[:, 15]
        wishes = np.stack([ahead, -right, right], axis=1) + features[:, [4, 7, 5]]
        answers.append((wishes + 9 * info["action_mask"]).argmax(axis=1))
        return answers[-1]

    steps = dummy_snake.run(towards_apple, RUN_EPISODES, seed=0, observation="features").steps
    print(f"{sum(map(len, answers)) / steps} envs shown for each counted", file=sys.stderr)
    print(READY, flush=True)
    if sys.stdin.readline():
        upcoming, began = iter(answers), time.perf_counter()
        dummy_snake.run(lambda *_: next(upcoming), RUN_EPISODES, seed=0, observation="features")
        print(f"{RATE}{steps / (time.perf_counter() - began)}", flush=True)


if __name__ == "__main__":
    {"vector": time_vector, "sb3": time_sb3, "policy": time_policy}[arguments()["interface"]]()
