"""Measure EnvPool's Snake-v1, whose board is always 12x12, with its default threads."""

import envpool
import numpy as np
from numpy.typing import NDArray

from benches.harness import arguments, random_actions, report_rate


def main(num_envs: int) -> None:
    # Its Gymnasium interface fills a render cache in Python at every step; dm_env's has none.
    envs = envpool.make("Snake-v1", env_type="dm", num_envs=num_envs, seed=0)
    envs.reset()

    def step(actions: NDArray[np.int32]) -> int:
        # Step type 0 is FIRST: a reset, which is no move.
        return int(np.count_nonzero(envs.step(actions).step_type))

    report_rate(step, random_actions(num_envs, dtype=np.int32))


if __name__ == "__main__":
    main(**arguments())
