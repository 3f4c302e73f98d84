"""What every measurer shares: its arguments, its actions, the timed loop and child servers.

A measurer is a module that takes a JSON object of keyword arguments. It prints `ready` when it is
warm, reads the seconds to run for from stdin, and prints `rate` and its moves a second. The pause
lets `compare.py` start several copies at the same instant.
"""

import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

ROOT = Path(__file__).resolve().parents[1]
COMMAND = str(Path(sys.executable).with_name("dummy-snake"))
SIZE = 12
WARM_UP_SECS = 0.1
READY = "ready"
RATE = "rate "
LISTENING = "listening on "

T = TypeVar("T")


class ChildError(Exception):
    """A child process ended before it printed the line that was awaited."""


def arguments() -> dict[str, Any]:
    """The keyword arguments that this measurer was started with."""
    return dict(json.loads(sys.argv[1]))


def random_actions(*shape: int, dtype: DTypeLike, choices: int = 4) -> list[NDArray[Any]]:
    """Batches of actions: enough to look random, and few enough to stay in cache."""
    batches = max(2**18 // int(np.prod(shape)), 4)
    return list(np.random.default_rng(0).integers(choices, size=(batches, *shape)).astype(dtype))


def report_rate(step: Callable[[T], int], actions: Sequence[T]) -> None:
    """Time `step`, which returns how many real moves it made, over `actions` in a cycle."""
    upcoming = itertools.cycle(actions)

    def rate(seconds: float) -> float:
        moves = 0
        start = time.perf_counter()
        while True:
            moves += step(next(upcoming))
            elapsed = time.perf_counter() - start
            if elapsed >= seconds:
                return moves / elapsed

    # On its own, so that compiling in a first call does not use up the warm-up.
    step(next(upcoming))
    rate(WARM_UP_SECS)
    print(READY, flush=True)
    if seconds := sys.stdin.readline():
        print(f"{RATE}{rate(float(seconds))}", flush=True)


def report_single_rate(env: Any, actions: Sequence[object]) -> None:
    """Time a Gymnasium env, with the resets that its episodes need."""

    def step(action: object) -> int:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
        return 1

    with closing(env):
        env.reset(seed=0)
        report_rate(step, actions)


def read_after(child: subprocess.Popen[str], prefix: str) -> str:
    """The rest of the next line that starts with `prefix`; libraries may print other lines."""
    assert child.stdout is not None
    for line in child.stdout:
        if line.startswith(prefix):
            return line.removeprefix(prefix).strip()
    raise ChildError(f"exit status {child.wait()} before the line {prefix.strip()!r}")


@contextmanager
def serving(*command: str) -> Iterator[str]:
    """Run a server for the length of the block, and give its address."""
    with server_process(*command) as (address, _):
        yield address


@contextmanager
def server_process(*command: str) -> Iterator[tuple[str, int]]:
    """The same, with its process id."""
    quiet = {**os.environ, "DUMMY_SNAKE_LOG_LEVEL": "error"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=quiet) as server:
        try:
            yield read_after(server, LISTENING), server.pid
        finally:
            # It holds nothing worth a graceful shutdown, which could wait on an open stream.
            server.kill()


def print_table(header: Sequence[str], lines: Sequence[Sequence[str]]) -> None:
    """Print Markdown, so that it can go into the docs as it is."""
    widths = [max(map(len, column)) for column in zip(header, *lines, strict=True)]
    print()
    for cells in (header, ["-" * width for width in widths], *lines):
        print("|", " | ".join(map(str.ljust, cells, widths)), "|")
