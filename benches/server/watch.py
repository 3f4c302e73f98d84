"""Measure what watching costs row B of `peers`, or whether the server's memory stays flat.

Each round starts a plain server and one with the flags. They take turns of a second, so that both
meet the same noise. Needs Linux, Chromium, and the packages of scripts/requirements-test.txt.
"""

import argparse
import itertools
import json
import os
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from typing import Any

import numpy as np
from playwright.sync_api import Page, expect, sync_playwright

from benches.harness import (
    COMMAND,
    SIZE,
    print_table,
    random_actions,
    read_after,
    server_process,
    serving,
)
from benches.peers.rows import NUM_ENVS, WINDOWS
from benches.server.usage import usage_of
from dummy_snake import DummySnakeVectorEnv

ROW_B: dict[str, Any] = {**WINDOWS, "size": SIZE, "respawn": True, "actions": "absolute"}
SERVE = ("serve", "--listen", "127.0.0.1:0")
NAME = "row-b"
TURNS = 8
BROWSER_WARM_UP_SECS = 20
"""By then Chromium has finished starting, and the curves have most of their points."""
TILES = 6
CASES = {
    "off": [],
    "metrics": ["--metrics-listen", "127.0.0.1:0"],
    "watch": ["--watch"],
    "requests": ["--watch"],
    "browser": ["--watch"],
}
"""With `requests`, the page's requests are made, as if it were drawn on another machine."""
CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--window-size=1280,1000",
    "--remote-debugging-port=0",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

Step = Callable[[], object]


@contextmanager
def trainer(address: str) -> Iterator[Step]:
    with closing(DummySnakeVectorEnv(address=address, name=NAME, **ROW_B)) as envs:
        envs.reset(seed=0)
        actions = itertools.cycle(random_actions(NUM_ENVS, dtype=np.int64))
        yield lambda: envs.step(next(actions))


@contextmanager
def chromium() -> Iterator[tuple[int, str]]:
    """Its process group, and the address from which it can be driven."""
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or "chromium"
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        subprocess.Popen(
            [program, *CHROMIUM_FLAGS, *as_root, f"--user-data-dir={profile}", "about:blank"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process,
    ):
        try:
            yield process.pid, read_after(process, "DevTools listening on ")
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def driven_page(devtools: str) -> Iterator[Page]:
    """The page stays open afterwards, without the cost of its driver."""
    with sync_playwright() as playwright:
        yield playwright.chromium.connect_over_cdp(devtools).contexts[0].pages[0]


def open_pool(page: Page, address: str) -> None:
    page.goto(f"http://{address}/#/pool?name={NAME}")
    expect(page.locator(".tile .board").last).to_be_in_viewport(ratio=1)


def make_page_request(address: str) -> None:
    """The most that the page asks for in a second."""
    request = {"pool": {"name": NAME}, "envs": list(range(TILES))}
    with closing(HTTPConnection(address)) as connection:
        connection.request("POST", "/watch/pool", json.dumps(request))
        assert len(json.load(connection.getresponse())["latest"]) == TILES


def steps_in(seconds: float, step: Step, first: Step = lambda: None) -> int:
    count, end = 0, time.perf_counter() + seconds
    first()
    while time.perf_counter() < end:
        step()
        count += 1
    return count


def one_round(case: str, baseline: str, plain_first: bool) -> list[tuple[int, int]]:
    """The steps that the plain server and the other one take in each pair of turns."""
    with ExitStack() as stack:
        plain_address = stack.enter_context(serving(baseline, *SERVE))
        address = stack.enter_context(serving(COMMAND, *SERVE, *CASES[case]))
        # The second trainer of a process can be 2% faster than the first.
        order = [plain_address, address] if plain_first else [address, plain_address]
        steps = {each: stack.enter_context(trainer(each)) for each in order}
        plain, other, group = steps[plain_address], steps[address], None
        for step in plain, other:
            steps_in(0.3, step)
        if case == "browser":
            group, devtools = stack.enter_context(chromium())
            with driven_page(devtools) as page:
                open_pool(page, address)
            steps_in(BROWSER_WARM_UP_SECS, other)

        def watch() -> None:
            if case == "requests":
                make_page_request(address)
            elif group:
                os.killpg(group, signal.SIGCONT)

        pairs = []
        for _ in range(TURNS):
            if group:
                # A running browser would slow the plain server too.
                os.killpg(group, signal.SIGSTOP)
            pairs.append((steps_in(1, plain), steps_in(1, other, watch)))
        return pairs


def measure_cost(cases: Sequence[str], rounds: int, baseline: str) -> None:
    lines = []
    for case in cases:
        orders = [True, False] * rounds
        pairs = [pair for plain_first in orders for pair in one_round(case, baseline, plain_first)]
        low, median, high = statistics.quantiles(1 - other / plain for plain, other in pairs)
        pace = statistics.median(plain for plain, _ in pairs) * NUM_ENVS
        lines.append([case, f"{pace / 1e6:.1f} M", f"{median:.1%}", f"{low:.1%} to {high:.1%}"])
    print_table(["Case", "Plain steps a second", "Median loss", "Half of the turns"], lines)


def measure_memory(minutes: int) -> None:
    """The trainer is slow, so that this can run beside other work."""
    with ExitStack() as stack:
        server = server_process(COMMAND, *SERVE, *CASES["watch"], *CASES["metrics"])
        address, pid = stack.enter_context(server)
        step = stack.enter_context(trainer(address))
        page = stack.enter_context(driven_page(stack.enter_context(chromium())[1]))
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
            server_mib = usage_of(pid).rss_mib
            lines.append([str(minute), f"{server_mib:.1f}", f"{heap_mib:.2f}", str(nodes)])
    print_table(["Minute", "Server MiB", "Page's heap MiB", "Page's nodes"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {' '.join(CASES)} (default: all)")
    parser.add_argument("--rounds", type=int, default=5, help="in each order (default: 5)")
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
