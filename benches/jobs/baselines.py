"""What replies that need no model earn on each rung of the ladder, over levels 0 to 999."""

import json
from collections import Counter
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import dummy_snake
from benches.harness import print_table
from dummy_snake import tasks
from dummy_snake.checks import AgentName

LEVELS = range(1000)
LADDER = [(3, 1), (4, 3), (6, 4), (8, 8), (12, 12), (16, 16)]


def mean_reward(made: list[dict[str, Any]], replies: list[str]) -> float:
    return fmean(tasks.grade(*pair).reward for pair in zip(made, replies, strict=True))


def agent_scripts(agent: AgentName, size: int, apples: int) -> list[str]:
    with TemporaryDirectory() as folder:
        out, levels = f"{folder}/rows.jsonl", (0, len(LEVELS))
        dummy_snake.run(
            agent,
            len(LEVELS),
            seed=0,
            out=out,
            with_moves=True,
            size=size,
            apples=apples,
            levels=levels,
        )
        with open(out, encoding="utf-8") as rows:
            by_level = {row["level"]: row["script"] for row in map(json.loads, rows)}
    return [by_level[level] for level in LEVELS]


def rung(size: int, apples: int) -> list[str]:
    plans = tasks.make("plan", LEVELS, size=size, apples=apples)
    rows = "D".join("RL"[row % 2] * (size - 1) for row in range(size))
    columns = "R".join("DU"[column % 2] * (size - 1) for column in range(size))
    replies = [[""] * len(plans), [rows] * len(plans)]
    replies += [agent_scripts("greedy", size, apples), agent_scripts("expert", size, apples)]
    empty, sweep, greedy, expert = (mean_reward(plans, each) for each in replies)
    shortest = [dummy_snake.solve(plan["board"], moves="absolute").script for plan in plans]
    constants = [rows, columns, *(script for script, _ in Counter(shortest).most_common(20))]
    constant = max(mean_reward(plans, [script] * len(plans)) for script in constants)
    cells = [f"{fmean(plan['shortest'] for plan in plans):.1f}"]
    cells += [f"{reward:.3f}" for reward in (empty, sweep, constant, greedy, expert)]
    if apples < 3:
        return [f"{size}, {apples}", *cells, "", ""]
    games = tasks.make("predict", LEVELS, size=size, apples=apples)
    seconds = dummy_snake.score_many(None, [game["game"] for game in games]).seconds.tolist()
    best = max(Counter(seconds).values()) / len(games)
    return [f"{size}, {apples}", *cells, f"{fmean(seconds):.1f}", f"{best:.3f}"]


if __name__ == "__main__":
    header = ["Size, apples", "Shortest plan", "Empty", "Sweep", "Constant", "`greedy`", "`expert`"]
    print_table([*header, "`predict`: seconds", "Constant"], [rung(*step) for step in LADDER])
