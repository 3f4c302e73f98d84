"""Soak a server in mixed and careless traffic, and check that it gives everything back.

Needs Linux, and the packages of scripts/requirements-test.txt.
"""

import argparse
import os
import subprocess
import sys
import threading
import time
from collections.abc import Generator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing

from benches.harness import COMMAND, LISTENING, read_after
from benches.server.soak_traffic import schedule
from benches.server.usage import Usage, usage_of

LEASE_SECS = 5
SETTLING_SECS = 2 * LEASE_SECS + 20
"""Enough for the last lease to run out, and then for idle threads to end."""
REPORT_INTERVAL_SECS = 60


# Worker threads start on first use and then stay.
ALLOWED_GROWTH = Usage(rss_mib=32, threads=2 * (os.cpu_count() or 1), descriptors=0)


def pace(
    traffic: Generator[None, None, None], rounds: int, seconds: float, stop: threading.Event
) -> None:
    """Spread the rounds evenly over the time. On a slow machine, all of them still happen."""
    began = time.monotonic()
    with closing(traffic):
        for done in range(1, rounds + 1):
            next(traffic)
            if stop.wait(began + seconds * done / rounds - time.monotonic()):
                return


def soak(address: str, pid: int, seconds: float, pools: int) -> Usage:
    """Run all the traffic, and return the most of each thing that the server was seen to use."""
    kinds, stop = schedule(seconds, pools), threading.Event()
    peak, began, reports = usage_of(pid), time.monotonic(), 1
    with ThreadPoolExecutor(len(kinds)) as executor:
        going = {
            executor.submit(pace, traffic(address), rounds, seconds, stop)
            for traffic, rounds in kinds.items()
        }
        try:
            while going:
                ended, going = wait(going, 0.1, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
                now = usage_of(pid)
                peak = Usage._make(map(max, peak, now))
                if time.monotonic() - began > reports * REPORT_INTERVAL_SECS:
                    print(now.row(f"After {reports * REPORT_INTERVAL_SECS} s"), flush=True)
                    reports += 1
        finally:
            stop.set()
    return peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", default=COMMAND, help="the dummy-snake command to start")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--pools", type=int, default=10_000, help="how many to abandon, at least")
    arguments = parser.parse_args()
    command = [arguments.server, "serve", "--listen=127.0.0.1:0", "--log-level=error"]
    command += [f"--lease-secs={LEASE_SECS}", f"--lost-lease-secs={LEASE_SECS}"]

    for traffic, rounds in schedule(arguments.seconds, arguments.pools).items():
        print(f"{rounds:>6} x {traffic.__doc__}")
    print("\n| | RSS, MiB | Threads | Descriptors |\n|---|---|---|---|")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = read_after(server, LISTENING)
            # It prints its address before its threads have started.
            time.sleep(1)
            start = usage_of(server.pid)
            print(start.row("Start"), flush=True)
            peak = soak(address, server.pid, arguments.seconds, arguments.pools)
            time.sleep(SETTLING_SECS)
            end = usage_of(server.pid)
        finally:
            server.kill()
    print(peak.row("Peak"), end.row("End"), sep="\n")
    faults = [
        f"{name} grew by {after - before:g}, and may grow by {allowed}"
        for name, before, after, allowed in zip(
            Usage._fields, start, end, ALLOWED_GROWTH, strict=True
        )
        if after - before > allowed
    ]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
