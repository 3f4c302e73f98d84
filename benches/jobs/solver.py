"""Print how often and how soon the solver proves its script shortest."""

import statistics
import time

import dummy_snake
from benches.harness import print_table

LIMIT_SECS = 1
# The size, the apples, and the levels.
BOARDS = [(12, 12, 1000), (12, 40, 40), (20, 20, 200), (30, 30, 40), (1024, 12, 20)]


def line(size: int, apples: int, levels: int) -> list[str]:
    proved, seconds = 0, []
    for level in range(levels):
        began = time.perf_counter()
        solution = dummy_snake.solve(size=size, apples=apples, level=level, time_limit=LIMIT_SECS)
        seconds.append(time.perf_counter() - began)
        proved += solution.shortest
    times = [statistics.median(seconds), max(seconds)]
    shown = ["the limit" if taken >= LIMIT_SECS else f"{taken * 1e3:.2f} ms" for taken in times]
    return [f"{size}x{size}", str(apples), f"{levels:,}", f"{proved / levels:.1%}", *shown]


if __name__ == "__main__":
    header = ["Board", "Apples", "Levels", "Proved within a second", "Median", "Worst"]
    print_table(header, [line(*board) for board in BOARDS])
