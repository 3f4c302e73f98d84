"""Time row B with and without recovery.

Two runs of the same thing differ by more than recovery costs, so both pools are in one process and
take turns, each long enough to hold one of the client's snapshots.
"""

import statistics
import time
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from benches.harness import COMMAND, SIZE, random_actions, serving
from benches.peers.rows import NUM_ENVS, WINDOWS
from dummy_snake import DummySnakeVectorEnv

PAIRS = 60
STEPS = 1024
ACTIONS = random_actions(NUM_ENVS, dtype=np.int64)


def seconds_of_a_turn(envs: DummySnakeVectorEnv) -> float:
    start = time.perf_counter()
    for step in range(STEPS):
        envs.step(ACTIONS[step % len(ACTIONS)])
    return time.perf_counter() - start


def main() -> None:
    with ExitStack() as stack:
        address = stack.enter_context(serving(COMMAND, "serve", "--listen", "127.0.0.1:0"))
        row_b: dict[str, Any] = {**WINDOWS, "size": SIZE, "respawn": True, "actions": "absolute"}
        pools = [
            stack.enter_context(closing(DummySnakeVectorEnv(address=address, **row_b, **options)))
            for options in list[dict[str, Any]]([{}, {"recovery_secs": 0}])
        ]
        for envs in pools:
            envs.reset(seed=0)
        pairs = [[seconds_of_a_turn(envs) for envs in pools] for _ in range(PAIRS)]
    low, median, high = statistics.quantiles(100 * (on / off - 1) for on, off in pairs)
    print(f"Recovery costs {median:.1f}% (half of {PAIRS} pairs: {low:.1f}% to {high:.1f}%)")


if __name__ == "__main__":
    main()
