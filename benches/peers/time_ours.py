"""Measure dummy-snake through Gymnasium, in-process or against a server of its own."""

from contextlib import ExitStack, closing
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from benches.harness import (
    COMMAND,
    SIZE,
    arguments,
    random_actions,
    report_rate,
    report_single_rate,
    serving,
)

# The prefix makes Gymnasium import the package, which registers the env.
ENV_ID = "dummy_snake:DummySnake-v0"


def time_vector(num_envs: int, settings: dict[str, Any]) -> None:
    with closing(gym.make_vec(ENV_ID, num_envs=num_envs, **settings)) as envs:
        envs.reset(seed=0)

        def step(actions: NDArray[np.int64]) -> int:
            _, _, terminated, truncated, _ = envs.step(actions)
            # Each ending makes that env's next step a reset, which is no move.
            return num_envs - int(np.count_nonzero(terminated | truncated))

        choices = 3 if settings["actions"] == "relative" else 4
        report_rate(step, random_actions(num_envs, dtype=np.int64, choices=choices))


def main(num_envs: int | None = None, remote: bool = False, **settings: Any) -> None:
    settings = {"size": SIZE, "respawn": True, "actions": "absolute", **settings}
    with ExitStack() as stack:
        if remote:
            server = serving(COMMAND, "serve", "--listen", "127.0.0.1:0")
            settings["address"] = stack.enter_context(server)
        if num_envs is None:
            report_single_rate(gym.make(ENV_ID, **settings), random_actions(dtype=np.int64))
        else:
            time_vector(num_envs, settings)


if __name__ == "__main__":
    main(**arguments())
