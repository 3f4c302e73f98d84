"""Measure PufferLib 3.0's snake: one snake and one apple a board, and an 11x11 window."""

import numpy as np
from numpy.typing import NDArray
from pufferlib.ocean.snake.snake import Snake

from benches.harness import SIZE, arguments, random_actions, report_rate

VISION = 5
# Its walls lie inside the board and are as thick as the snake can see.
SIDE = SIZE + 2 * VISION


def main(num_envs: int) -> None:
    envs = Snake(
        num_envs=num_envs,
        width=SIDE,
        height=SIDE,
        vision=VISION,
        num_snakes=1,
        num_food=1,
        leave_corpse_on_death=False,
    )
    envs.reset(seed=0)

    def step(actions: NDArray[np.int32]) -> int:
        envs.step(actions)
        # A dead snake comes back within the step, so every step is a move.
        return num_envs

    report_rate(step, random_actions(num_envs, dtype=np.int32))
    envs.close()


if __name__ == "__main__":
    main(**arguments())
