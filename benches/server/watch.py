"""Measure what watching costs row B of `peers`, or whether the server's memory stays flat.

Each round starts a plain server and one with the flags, and they take turns in short slices, so
that both meet the same noise. Needs Chromium, and the packages of scripts/requirements-test.txt.
"""

import argparse
import itertools
import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from typing import Any

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benches.harness import (
    COMMAND,
    LISTENING,
    SIZE,
    print_table,
    random_actions,
    read_after,
    serving,
)
from benches.peers.rows import NUM_ENVS, WINDOWS
from benches.server.usage import usage_of
from dummy_snake import DummySnakeVectorEnv

ROW_B: dict[str, Any] = {**WINDOWS, "size": SIZE, "respawn": True, "actions": "absolute"}
SERVE = ("serve", "--listen", "127.0.0.1:0")
NAME = "row-b"
SLICES = 10
SLICE_SECS = 0.1
TILES = 6
CASES = {
    "off": [],
    "metrics": ["--metrics-listen", "127.0.0.1:0"],
    "watch": ["--watch"],
    "requests": ["--watch"],
    "browser": ["--watch"],
}
"""With `requests`, the page's requests are made, as if it were drawn on another machine."""

Step = Callable[[], object]


@contextmanager
def trainer(address: str) -> Iterator[Step]:
    with closing(DummySnakeVectorEnv(address=address, name=NAME, **ROW_B)) as envs:
        envs.reset(seed=0)
        actions = itertools.cycle(random_actions(NUM_ENVS, dtype=np.int64))
        yield lambda: envs.step(next(actions))


@contextmanager
def browser() -> Iterator[Page]:
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path).new_page()


def open_pool(page: Page, address: str) -> None:
    page.goto(f"http://{address}/#/pool?name={NAME}")
    page.wait_for_selector(".tile")


def make_page_requests(address: str) -> None:
    """Those of one second."""
    episodes = [("episode", {"pool": {"name": NAME}, "index": env}) for env in range(TILES)]
    with closing(HTTPConnection(address)) as connection:
        for endpoint, request in [("pool", {"name": NAME}), *episodes]:
            connection.request("POST", f"/watch/{endpoint}", json.dumps(request))
            connection.getresponse().read()


def steps_in(seconds: float, step: Step, first: Step = lambda: None) -> int:
    count, end = 0, time.perf_counter() + seconds
    first()
    while time.perf_counter() < end:
        step()
        count += 1
    return count


def one_round(case: str, baseline: str, page: Page | None) -> tuple[int, int]:
    """The steps that the plain server and the other one take in a second each."""
    with ExitStack() as stack:
        plain = stack.enter_context(trainer(stack.enter_context(serving(baseline, *SERVE))))
        address = stack.enter_context(serving(COMMAND, *SERVE, *CASES[case]))
        other = stack.enter_context(trainer(address))
        for step in plain, other:
            steps_in(SLICE_SECS, step)
        if page is not None:
            # An open page would slow the plain server too, so they cannot take turns.
            page.goto("about:blank")
            steps_in(3 * SLICE_SECS, plain)
            without = steps_in(SLICES * SLICE_SECS, plain)
            open_pool(page, address)
            steps_in(SLICES * SLICE_SECS, other)
            return without, steps_in(SLICES * SLICE_SECS, other)
        without = watched = 0
        for number in range(SLICES):
            without += steps_in(SLICE_SECS, plain)
            if case == "requests" and number == 0:
                watched += steps_in(SLICE_SECS, other, lambda: make_page_requests(address))
            else:
                watched += steps_in(SLICE_SECS, other)
        return without, watched


def measure_cost(cases: Sequence[str], rounds: int, baseline: str) -> None:
    lines = []
    for case in cases:
        with ExitStack() as stack:
            page = stack.enter_context(browser()) if case == "browser" else None
            pairs = [one_round(case, baseline, page) for _ in range(rounds)]
        low, median, high = statistics.quantiles(1 - other / plain for plain, other in pairs)
        pace = statistics.median(plain for plain, _ in pairs) * NUM_ENVS / (SLICES * SLICE_SECS)
        lines.append([case, f"{pace / 1e6:.1f} M", f"{median:.1%}", f"{low:.1%} to {high:.1%}"])
    print_table(["Case", "Plain steps a second", "Median loss", "Half of the rounds"], lines)


def measure_memory(minutes: int) -> None:
    """The trainer is slow, so that this can run beside other work."""
    with ExitStack() as stack:
        command = [COMMAND, *SERVE, *CASES["watch"], *CASES["metrics"], "--log-level", "error"]
        server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(server.kill)
        address = read_after(server, LISTENING)
        step, page = stack.enter_context(trainer(address)), stack.enter_context(browser())
        open_pool(page, address)
        tools, lines = page.context.new_cdp_session(page), []

        def slow_step() -> None:
            step()
            page.wait_for_timeout(10)

        for minute in range(1, minutes + 1):
            steps_in(60, slow_step)
            tools.send("HeapProfiler.collectGarbage")
            heap_mib = tools.send("Runtime.getHeapUsage")["usedSize"] / 2**20
            nodes = tools.send("Memory.getDOMCounters")["nodes"]
            server_mib = usage_of(server.pid).rss_mib
            lines.append([str(minute), f"{server_mib:.1f}", f"{heap_mib:.2f}", str(nodes)])
    print_table(["Minute", "Server MiB", "Page's heap MiB", "Page's nodes"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {' '.join(CASES)} (default: all)")
    parser.add_argument("--rounds", type=int, default=15, help="for each case (default: 15)")
    parser.add_argument("--baseline", default=COMMAND, help="the plain server's program")
    parser.add_argument("--memory", type=int, metavar="MINUTES", help="measure memory instead")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {unknown.pop()}")
    if options.memory:
        measure_memory(options.memory)
    else:
        measure_cost(options.cases or list(CASES), options.rounds, options.baseline)


if __name__ == "__main__":
    main()
