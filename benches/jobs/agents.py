"""Print how each built-in agent does on a range of boards."""

import time

import dummy_snake
from benches.harness import print_table
from dummy_snake.checks import AgentName

AGENTS: list[AgentName] = ["random", "greedy", "cycle", "expert"]
# The size, the apples, whether they respawn, and the episodes.
BOARDS = [
    (12, 12, False, 10_000),
    (11, 11, False, 10_000),
    (5, 1, True, 1000),
    (10, 1, True, 1000),
    (11, 1, True, 1000),
    (12, 12, True, 200),
    (30, 1, True, 100),
]


def line(agent: AgentName, size: int, apples: int, respawn: bool, episodes: int) -> list[str]:
    began = time.perf_counter()
    summary = dummy_snake.run(agent, episodes, seed=0, size=size, apples=apples, respawn=respawn)
    seconds = time.perf_counter() - began
    return [
        f"{size}x{size}, {apples}{', respawn' if respawn else ''}",
        f"`{agent}`",
        f"{summary.cleared:,} of {episodes:,}",
        f"{summary.mean_apples:.1f}",
        f"{summary.mean_steps:,.1f}",
        f"{summary.episode_steps.max:,}",
        f"{seconds:.2f}",
    ]


if __name__ == "__main__":
    header = [
        "Board, apples",
        "Agent",
        "Cleared",
        "Mean apples",
        "Mean steps",
        "Most steps",
        "Seconds",
    ]
    print_table(header, [line(agent, *board) for board in BOARDS for agent in AGENTS])
