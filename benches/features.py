"""Time every feature but stepping, on inputs that were not tuned for, beside its floor.

A floor counts what a job cannot do without, in the units of `unit_costs`. Jobs use one thread.
"""

import argparse
import copy
import importlib.util
import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import dummy_snake
from dummy_snake import DummySnakeEnv, DummySnakeVectorEnv
from harness import COMMAND, print_table, serving

SECONDS = 0.08
"""A job is repeated for this long, and its best time counts."""
Work = Callable[[], object]
Job = tuple[str, Work, Counter[str]]
"""Its name, its work, and how many of each unit its floor has."""
START, CALL, TRIP = Counter(start=1), Counter(call=1), Counter(trip=1)
CONNECTION = Counter(trip=3)
"""TCP's handshake, HTTP/2's settings, and the call."""


def best_seconds(work: Work) -> float:
    times: list[float] = []
    while sum(times) < SECONDS or (len(times) < 2 and sum(times) < 4 * SECONDS):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def command(line: str) -> bytes:
    return subprocess.run([COMMAND, *line.split()], capture_output=True, check=True).stdout


def save(name: str, text: str) -> int:
    Path(name).parent.mkdir(exist_ok=True)
    return Path(name).write_text(text)


def unit_costs(address: str) -> dict[str, float]:
    block = np.zeros(1 << 24, np.uint8)
    run = partial(dummy_snake.run, "random", 200_000, seed=0, respawn=True, threads=1)
    save("small", "4")
    with closing(DummySnakeEnv()) as env, closing(DummySnakeEnv(address=address)) as remote:
        return {
            "start": best_seconds(lambda: command("--version")),
            "call": best_seconds(lambda: env.reset()),
            "trip": best_seconds(lambda: remote.reset()),
            "move": best_seconds(run) / run().steps,
            "byte": best_seconds(lambda: block.fill(0)) / len(block),
            "new byte": best_seconds(lambda: b"1" * (1 << 26)) / (1 << 26),
            "file byte": best_seconds(lambda: Path("large").write_bytes(block.data)) / len(block),
            "file": best_seconds(Path("small").read_bytes),
            "object": best_seconds(lambda: list(enumerate(range(10_000)))) / 10_000,
        }


def of_command(name: str, line: str, floor: Counter[str], *written: str) -> Job:
    """The floor gains the start of the process, and the bytes that it prints and saves."""
    size = len(command(line)) + sum(map(os.path.getsize, written))
    return f"{name}: command", partial(command, line), floor + START + Counter({"file byte": size})


def board(size: int, apples: int) -> str:
    return command(f"board --size {size} --apples {apples} --level 0").decode()


def swept(size: int, apples: int) -> str:
    """A game in which the snake crosses the board row by row, and eats every apple."""
    return dummy_snake.solve(size=size, apples=apples, level=0, time_limit=0).text


def score_jobs(address: str) -> Iterator[Job]:
    small, script = swept(12, 12), "".join(f"{second} D\n" for second in range(1, 41))
    line = json.dumps({"id": "a", "game": small}) + "\n"
    inputs: dict[str, tuple[str | None, list[str]]] = {
        "one game": (None, [small]),
        "2,000 files": (None, [small] * 2000),
        "50,000 games": (None, [small * 50_000]),
        "2,000 scripts for one board": (board(31, 0), [script] * 2000),
        "200 scripts for 250,000 apples": (board(1024, 250_000), [script] * 200),
        "sizes 1,023 and 1,024 in turn": (None, ["1024 0 1 1 L\n1023 0 1 1 L\n" * 2000]),
        "250,000 apples": (None, [swept(1024, 250_000)]),
    }
    for number, (name, (shared, texts)) in enumerate(inputs.items()):
        size = sum(save(f"score{number}/{index}", text) for index, text in enumerate(texts))
        flags = f"score score{number} --threads 1"
        if shared:
            size += save(f"board{number}", shared)
            flags += f" --board board{number}"
        call = partial(dummy_snake.score_many, shared, texts, threads=1)
        moves = Counter(move=int(call().seconds.sum()))
        read = moves + Counter({"file": len(texts), "file byte": size})
        yield of_command(f"score, {name}", flags, read)
        yield of_command(
            f"score --server, {name}", f"{flags} --server {address}", read + CONNECTION
        )
        yield f"score, {name}: Python", call, moves + CALL + Counter(byte=size)
        sent = moves + CONNECTION + Counter({"file byte": size})
        yield f"score, {name}: gRPC", partial(call, address=address), sent
    read = Counter({"file byte": save("games.jsonl", line * 50_000)})
    read["move"] = 50_000 * dummy_snake.score(small).seconds
    for form in "plain", "json", "csv":
        flags = f"score games.jsonl --threads 1 --format {form}"
        yield of_command(f"score, JSON Lines to {form}", flags, read)


def run_jobs(address: str) -> Iterator[Job]:
    boards = [(4, 1, 20_000), (12, 12, 5000), (31, 31, 200), (100, 2500, 4), (1024, 1024, 2)]
    for agent in "random", "greedy", "cycle", "expert":
        for size, apples, episodes in boards:
            episodes *= 50 if agent == "random" else 1
            settings: Any = {"size": size, "apples": apples, "max_episode_steps": 100_000}
            call = partial(dummy_snake.run, agent, episodes, seed=0, threads=1, **settings)
            floor = Counter(move=call().steps + apples * episodes, byte=size**2) + CALL
            yield f"run, {agent}, size {size}, {apples} apples: Python", call, floor
    for episodes in 1, 200_000:
        name, flags = f"run, episodes={episodes:,}", f"run --agent random --episodes {episodes}"
        call = partial(dummy_snake.run, "random", episodes, seed=0, threads=1)
        floor = Counter(move=call().steps + 12 * episodes)
        yield of_command(name, f"{flags} --threads 1", floor)
        yield f"{name}: Python", call, floor + CALL
        yield f"{name}: gRPC", partial(call, address=address), floor + CONNECTION
    for out in ["rows.csv", "rows.jsonl"] + ["rows.parquet"] * has("pyarrow"):
        writing = partial(call, out=out, overwrite=True)
        writing()
        yield (
            f"{name} to {out}: Python",
            writing,
            floor + Counter({"file byte": os.path.getsize(out)}),
        )
        if out != "rows.parquet":
            yield of_command(
                f"{name} to {out}", f"{flags} --threads 1 --force --out {out}", floor, out
            )
    for where, served in ("Python", None), ("gRPC", address):
        batches: list[int] = []
        call = partial(dummy_snake.run, partial(wander, batches), 10_000, seed=0, address=served)
        call()
        floor = Counter(move=sum(batches) + 12 * 10_000, byte=144 * sum(batches), call=len(batches))
        yield f"run, a policy: {where}", call, floor + Counter(trip=len(batches) * bool(served))


def wander(batches: list[int], observations: Any, info: dict[str, Any]) -> Any:
    """A cheap policy, which notes the size of each batch."""
    batches.append(len(observations))
    return (info["level"] >> (info["time"] & 31)) % 3


def board_jobs(_address: str) -> Iterator[Job]:
    for size, apples in (12, 12), (1024, 12), (1024, 250_000):
        name, flags = f"size {size}, {apples:,} apples", f"--size {size} --apples {apples}"
        yield of_command(f"board, {name}", f"board --level 0 {flags}", Counter(move=apples))
        yield of_command(f"board --show, {name}", f"board --level 0 {flags} --show", Counter())
        read = Counter({"file byte": save("board", board(size, apples))})
        call = partial(dummy_snake.solve, Path("board"))
        moves = Counter(move=call().steps)
        yield of_command(f"solve, {name}", "solve board", read + moves)
        yield f"solve, {name}: Python", call, read + moves + Counter(file=1)
    for size, apples in (12, 12), (100, 2500), (1024, 250_000):
        name, game = f"size {size}, {apples:,} apples", swept(size, apples)
        seconds = dummy_snake.score(game).seconds
        floor = Counter({"file byte": save("game", game), "move": seconds})
        yield of_command(f"replay --trace, {name}", "replay game --trace", floor)
        flags = f"replay game --force --out game.gif --every {seconds // 1000 + 1}"
        yield of_command(f"replay to a GIF, {name}", flags, floor, "game.gif")


def env_jobs(address: str) -> Iterator[Job]:
    for count, size, apples in (1, 12, 12), (4096, 12, 12), (16, 100, 2500), (1, 1024, 250_000):
        for where, served in ("Python", None), ("gRPC", address):
            settings: Any = {"size": size, "apples": apples, "address": served, "threads": 1}
            make = partial(DummySnakeVectorEnv, count, **settings)
            cells, pieces = Counter(byte=count * size**2), Counter(move=count * (apples + 1))
            asked = CALL + (TRIP if served else Counter())
            made = (
                Counter({"new byte": count * size**2})
                + asked
                + (CONNECTION if served else Counter())
            )
            with closing(make()) as envs:
                envs.reset(seed=0)
                copying = partial(make_and_close, partial(copy.deepcopy, envs))
                jobs: list[Job] = [
                    ("make and close", partial(make_and_close, make), made),
                    ("observe", envs.observe, cells + CALL),
                    ("state", envs.state, CALL + Counter(object=count * (apples + 4))),
                    ("snapshot", envs.snapshot, asked + pieces),
                    ("restore", partial(envs.restore, envs.snapshot()), asked + pieces + cells),
                    ("deepcopy", copying, made + asked + pieces + pieces),
                    ("agent_actions after a reset", partial(advise, envs), asked + pieces + cells),
                ]
                for name, work, floor in jobs:
                    yield (
                        f"{name}, {count:,} x size {size}, {apples:,} apples: {where}",
                        work,
                        floor,
                    )
        for mode in ("ansi", "rgb_array") * (count < 4096):
            with closing(make(address=None, render_mode=mode)) as envs:
                envs.reset(seed=0)
                drawn = sum(len(f) if mode == "ansi" else f.nbytes for f in envs.render() or ())
                name = f"render {mode}, {count} x size {size}, {apples:,} apples: Python"
                yield name, envs.render, CALL + pieces + Counter(byte=drawn)


def make_and_close(make: Callable[[], DummySnakeVectorEnv]) -> None:
    make().close()


def advise(envs: DummySnakeVectorEnv) -> None:
    envs.reset(seed=0)
    envs.agent_actions("expert")


def minari_jobs(_address: str) -> Iterator[Job]:
    os.environ["MINARI_DATASETS_PATH"] = os.path.abspath("datasets")
    for size, episodes in [(12, 100), (100, 2)] * has("minari"):
        export = dummy_snake.minari.export
        call = partial(export, "bench-v0", "expert", episodes, seed=0, size=size, overwrite=True)
        steps = call().total_steps
        floor = Counter({"move": steps, "file byte": steps * size**2})
        yield f"minari.export, {episodes} episodes of size {size}: Python", call, floor


def has(package: str) -> bool:
    return importlib.util.find_spec(package) is not None


GROUPS = {
    "score": score_jobs,
    "run": run_jobs,
    "board": board_jobs,
    "env": env_jobs,
    "minari": minari_jobs,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {' '.join(GROUPS)} (default: all)")
    groups = [GROUPS[name] for name in parser.parse_args().groups or GROUPS]
    timed = []
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(COMMAND, "serve", "--listen", "127.0.0.1:0", "--log-level", "off") as address,
    ):
        os.chdir(folder)
        costs = unit_costs(address)
        for name, work, units in (job for group in groups for job in group(address)):
            parts = {unit: count * costs[unit] for unit, count in units.items()}
            seconds, floor = best_seconds(work), sum(parts.values())
            timed.append((seconds / floor, name, seconds, max(parts, key=parts.__getitem__)))
    print_table(["Unit", "ns"], [[unit, f"{cost * 1e9:,.2f}"] for unit, cost in costs.items()])
    lines = [
        [name, f"{seconds * 1e3:,.3f}", f"{seconds / ratio * 1e3:,.3f}", unit, f"{ratio:.1f}x"]
        for ratio, name, seconds, unit in sorted(timed, reverse=True)
    ]
    print_table(["Job", "ms", "Floor", "Mostly", "Ratio"], lines)


if __name__ == "__main__":
    main()
