"""How long it takes to make tasks and to grade replies, from Python and with the command."""

import json
import subprocess
import time
from collections.abc import Callable
from tempfile import NamedTemporaryFile
from typing import Any

from benches.harness import COMMAND, print_table
from dummy_snake import tasks

COUNT = 100_000
THOUGHT = "<think>" + "The apple is at (3, 4), so I go right and then down. " * 40 + "</think>"


def timed(name: str, job: Callable[[], object]) -> list[str]:
    began = time.perf_counter()
    job()
    return [name, f"{time.perf_counter() - began:.2f}"]


def main() -> None:
    levels = f"0,{COUNT}"
    boards = subprocess.check_output([COMMAND, "board", "--levels", levels])
    solve = [COMMAND, "solve", "--moves", "absolute", "--format", "json"]
    solved = subprocess.check_output(solve, input=boards).splitlines()
    replies = [f"{THOUGHT}<answer>{json.loads(line)['script']}</answer>" for line in solved]
    plans: list[dict[str, Any]] = []
    lines = [timed('`make("plan")`', lambda: plans.extend(tasks.make("plan", range(COUNT))))]
    lines.append(timed('`make("predict")`', lambda: tasks.make("predict", range(COUNT))))
    lines.append(timed("`grade`, one by one", lambda: list(map(tasks.grade, plans, replies))))
    columns = {name: [plan[name] for plan in plans] for name in plans[0]}
    chats = [[{"role": "assistant", "content": reply}] for reply in replies]
    lines.append(timed("`reward` of texts", lambda: tasks.reward(replies, **columns)))
    lines.append(timed("`reward` of chat messages", lambda: tasks.reward(chats, **columns)))
    with NamedTemporaryFile("w", suffix=".jsonl") as file:
        for plan, reply in zip(plans, replies, strict=True):
            print(json.dumps({**plan, "reply": reply}), file=file)
        file.flush()
        grade = [COMMAND, "grade", file.name, "--summary"]
        lines.append(timed("`dummy-snake grade`", lambda: subprocess.check_output(grade)))
    print_table([f"{COUNT:,} default tasks", "Seconds"], lines)


if __name__ == "__main__":
    main()
