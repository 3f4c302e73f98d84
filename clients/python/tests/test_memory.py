"""Memory that runs out is an error, and a server stays near its limit."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import grpc
import gymnasium as gym
import numpy as np
import pytest
from dm_env_rpc.v1 import dm_env_rpc_pb2 as pb
from dm_env_rpc.v1.error import DmEnvRpcError
from support import ENV_ID, output_of, serving
from worlds import connected, packed

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

CAPPED = """
import re, resource, gymnasium as gym, numpy as np, dummy_snake
def cap(more_mib):
    used = int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
    resource.setrlimit(resource.RLIMIT_AS, (used + (more_mib << 20),) * 2)
def refused(call):
    try:
        call()
    except MemoryError:
        return True
"""


def run_capped(program):
    assert output_of(sys.executable, "-c", CAPPED + program + "\nprint('done')") == "done\n"


def test_apples_that_do_not_fit_are_refused_and_nothing_changes(address):
    run_capped(f"""
settings = dict(size=1024, observation="features")
envs = gym.make_vec("DummySnake-v0", 100, address={address!r}, **settings)
envs.reset(seed=0)
source = gym.make("DummySnake-v0", **settings).unwrapped
source.reset(options={{"apples": 2**20 - 1}})
crowded, before = source.snapshot(), envs.snapshot()
cells = np.argwhere(np.ones((500, 1000))) + 2
cap(300)
assert refused(lambda: envs.reset(options={{"apples": 2**20 - 1}}))
assert refused(lambda: envs.reset(options={{"apples": cells}}))
assert refused(lambda: envs.restore(crowded))
assert envs.snapshot() == before
""")


@pytest.mark.parametrize(
    "call",
    [
        "envs.step(actions)",
        "(envs.send(actions), envs.recv())",
        "env.reset()",
        "env.render()",
    ],
)
@pytest.mark.parametrize("num_envs", [2, 4096])
def test_keeping_every_array_ends_in_a_memory_error(call, num_envs):
    run_capped(f"""
envs = gym.make_vec("DummySnake-v0", {num_envs}, autoreset_mode="SameStep")
env = gym.make("DummySnake-v0", render_mode="rgb_array").unwrapped
actions, kept = np.ones({num_envs}, int), []
envs.reset(seed=0), env.reset(seed=0), {call}
cap(150)
def keep():
    while True:
        kept.append({call})
assert refused(keep)
kept.clear()
envs.reset(), {call}
""")


def many_cells():
    return {
        "size": 255,
        "apples": np.random.default_rng(0).integers(1, 256, (500_000, 2), np.uint8),
    }


def long_board():
    cells = "".join(f"{row} {column}\n" for row in range(2, 502) for column in range(1, 1001))
    return {"board": f"1024 500000 {cells}"}


@pytest.mark.parametrize("settings", [many_cells, long_board])
def test_worlds_with_many_apples_keep_a_server_near_its_limit(settings):
    request = pb.CreateWorldRequest(settings=packed(**settings()))

    def create(_):
        with connected(server.address) as stream, suppress(DmEnvRpcError, grpc.RpcError):
            stream.send(request)

    with serving("--memory-max-mib", "64") as server, ThreadPoolExecutor(16) as threads:
        # Each connection may also hold 3 MiB outside the budget.
        assert peak_growth_mib(server, lambda: list(threads.map(create, range(16)))) < 64 + 16 * 3


def peak_growth_mib(server, work):
    def peak_kib():
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1])

    before = peak_kib()
    work()
    return (peak_kib() - before) >> 10


def test_a_pool_whose_step_is_too_long_a_request_is_refused_when_it_is_made():
    with serving("--request-max-mib", "1") as server, pytest.raises(MemoryError, match="a step"):
        gym.make_vec(ENV_ID, 2**20, size=2, address=server.address)
