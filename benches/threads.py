"""Time a step on one thread and on two, and count the CPU that an idle server and client use."""

import os
import statistics
import subprocess
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from dummy_snake import DummySnakeVectorEnv
from harness import COMMAND, LISTENING, print_table, read_after

TURNS = 15
TURN_SECS = 0.02
IDLE_SECS = 20


def step_seconds(envs: DummySnakeVectorEnv) -> float:
    actions = np.random.default_rng(0).integers(3, size=(16, envs.num_envs))
    count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < TURN_SECS:
        envs.step(actions[count % len(actions)])
        count += 1
    return elapsed / count


def compare_threads(num_envs: int, observation: str) -> list[str]:
    settings: dict[str, Any] = {"observation": observation, "respawn": True}
    pair = [DummySnakeVectorEnv(num_envs, threads=threads, **settings) for threads in (1, 2)]
    for envs in pair:
        envs.reset(seed=0)
    turns = [[step_seconds(envs) for envs in pair] for _ in range(TURNS)]
    one, two = (statistics.median(times) for times in zip(*turns, strict=True))
    return [
        f"{num_envs:,}",
        observation,
        f"{one * 1e6:,.1f}",
        f"{two * 1e6:,.1f}",
        f"{one / two:.2f}x",
    ]


def cpu_seconds(process: str) -> float:
    """From Linux's count, which is in clock ticks."""
    user, system = Path("/proc", process, "stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def print_idle() -> None:
    command = [COMMAND, "serve", "--listen", "127.0.0.1:0", "--log-level", "off"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with closing(DummySnakeVectorEnv(65536, address=read_after(server, LISTENING))) as envs:
                envs.reset(seed=0)
                step_seconds(envs)
                time.sleep(0.1)
                processes = {"server": str(server.pid), "client": "self"}
                before = {name: cpu_seconds(process) for name, process in processes.items()}
                time.sleep(IDLE_SECS)
                print()
                for name, process in processes.items():
                    millis = (cpu_seconds(process) - before[name]) * 1e3
                    print(f"An idle {name} used {millis:.0f} ms of CPU in {IDLE_SECS} s.")
        finally:
            server.kill()


if __name__ == "__main__":
    lines = [
        compare_threads(num_envs, observation)
        for observation in ("window", "planes", "features")
        for num_envs in (1, 16, 256, 1024, 2048, 4096, 8192, 65536)
    ]
    print_table(["Envs", "Observation", "One thread, µs", "Two, µs", "Gain"], lines)
    print_idle()
