"""OpenEnv over WebSocket: the server's CPU time a step (row P), and sessions that lie idle."""

import argparse
import asyncio
import itertools
import resource
import statistics
import sys
import time
from typing import Any

import psutil
from openenv.core import GenericEnvClient

from benches.harness import COMMAND, print_table, server_process

OURS = COMMAND, "serve", "--listen", "127.0.0.1:0"
THEIRS = sys.executable, "-m", "benches.peers.serve_openenv"
# In the corner, the snake circles until it has eaten too much or too little.
CIRCLE = [{"message": f"<answer>{move}</answer>"} for move in "RDLU"]


def cpu_secs(pid: int) -> float:
    return float(sum(psutil.Process(pid).cpu_times()[:2]))


async def started(address: str) -> Any:
    client = await GenericEnvClient(base_url=f"http://{address}").connect()
    await client.reset(respawn=True)
    return client


async def play(client: Any, seconds: float) -> int:
    """The steps made. The resets between them count towards the time, and not as steps."""
    deadline, steps = time.monotonic() + seconds, 0
    while time.monotonic() < deadline:
        await client.reset(respawn=True)
        for action in itertools.islice(itertools.cycle(CIRCLE), 200):
            steps += 1
            if (await client.step(action)).done:
                break
    return steps


async def step_micros(address: str, pid: int, sessions: int, seconds: float) -> float:
    clients = [await started(address) for _ in range(sessions)]
    before = cpu_secs(pid)
    steps = sum(await asyncio.gather(*(play(client, seconds) for client in clients)))
    spent = cpu_secs(pid) - before
    await asyncio.gather(*(client.close() for client in clients))
    return 1e6 * spent / steps


async def compare(repeats: int, seconds: float) -> None:
    lines = []
    with server_process(*OURS) as ours, server_process(*THEIRS) as theirs:
        for sessions in 1, 16:
            runs = [
                [await step_micros(*server, sessions, seconds) for server in (ours, theirs)]
                for _ in range(repeats)
            ]
            own, peer = map(statistics.median, zip(*runs, strict=True))
            lines.append([str(sessions), f"{own:.1f} µs", f"{peer:.1f} µs", f"{own / peer:.3f}"])
    print_table(["Sessions", "Ours", "OpenEnv's server", "Ratio"], lines)


async def idle(sessions: int, seconds: float) -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with server_process(*OURS) as (address, pid):
        clients = [await started(address) for _ in range(sessions)]
        before = cpu_secs(pid)
        await asyncio.sleep(seconds)
        spent, resident = cpu_secs(pid) - before, psutil.Process(pid).memory_info().rss
        alive = sum([(await client.step(CIRCLE[0])).observation["time"] == 1 for client in clients])
        await asyncio.gather(*(client.close() for client in clients))
    print(f"{alive} of {sessions} sessions played on after {seconds:.0f} idle seconds")
    print(f"the server held {resident >> 20} MiB, and used {spent:.1f} s of CPU meanwhile")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=2, help="of each run, or of idling")
    parser.add_argument("--idle", type=int, metavar="SESSIONS", help="leave this many idle instead")
    args = parser.parse_args()
    asyncio.run(idle(args.idle, args.seconds) if args.idle else compare(args.repeats, args.seconds))


if __name__ == "__main__":
    main()
