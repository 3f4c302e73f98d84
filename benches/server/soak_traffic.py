"""The clients of the soak. Each is a generator that yields after every round.

Run as a program, this is the client that gets killed.
"""

import itertools
import math
import queue
import random
import subprocess
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeAlias

import grpc
import gymnasium as gym
from dm_env_rpc.v1 import connection, tensor_utils
from dm_env_rpc.v1 import dm_env_rpc_pb2 as dm

import dummy_snake
from benches.harness import READY, ROOT, read_after

Rounds: TypeAlias = Generator[None, None, None]

ENV_ID = "dummy_snake:DummySnake-v0"
POOLS_A_KILLED_CLIENT = 100
POOL_CELLS_MAX = 1 << 21

# grpcio-tools compiles the protos at run time, as modules inside the package `dummy_snake`.
PROTO = ROOT / "proto"
sys.path.append(str(PROTO))
dummy_snake.__path__.append(str(PROTO / "dummy_snake"))
compiled: Any = grpc.protos_and_services
env, env_services = compiled("dummy_snake/v1/env.proto")
run, run_services = compiled("dummy_snake/v1/run.proto")


def connect(address: str) -> grpc.Channel:
    """A connection of its own, where gRPC would share one among channels."""
    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.max_receive_message_length", -1)]
    return grpc.insecure_channel(address, options)


def shapes(seed: int) -> Iterator[tuple[int, int]]:
    """Board sizes and numbers of envs, from a few bytes to megabytes a pool."""
    dice = random.Random(seed)
    while True:
        size = dice.choice([4, 12, 12, 30, 100, 256, 1024])
        yield size, min(int(2 ** dice.uniform(0, 11)), POOL_CELLS_MAX // size**2)


def creation(size: int, num_envs: int, **fields: Any) -> Any:
    return env.CreateRequest(settings=env.Settings(size=size), num_envs=num_envs, **fields)


@contextmanager
def playing(address: str, create: Any) -> Iterator[tuple["queue.SimpleQueue[Any]", str]]:
    """The requests of a Play stream, and its pool after a reset. It ends without a goodbye."""
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    try:
        with connect(address) as channel:
            responses = env_services.EnvServiceStub(channel).Play(iter(requests.get, None))
            requests.put(env.PlayRequest(create=create))
            pool_id = next(responses).create.pool_id
            requests.put(env.PlayRequest(reset=env.ResetRequest(pool_id=pool_id)))
            response = next(responses)
            assert response.HasField("reset"), response
            yield requests, pool_id
    finally:
        requests.put(None)


def step_request(pool_id: str, num_envs: int) -> Any:
    return env.PlayRequest(step=env.StepRequest(pool_id=pool_id, packed_actions=bytes(num_envs)))


def endless_run(channel: grpc.Channel) -> Any:
    request = run.RunRequest(agent=run.AGENT_RANDOM, episodes=2**50, records=True)
    return run_services.RunServiceStub(channel).Run(request)


def steady_trainer(address: str) -> Rounds:
    """50 steps of one trainer that stays throughout"""
    # Recovery would hide an error.
    with closing(gym.make_vec(ENV_ID, 256, address=address, recovery_secs=0)) as envs:
        envs.reset(seed=0)
        while True:
            for _ in range(50):
                envs.step(envs.action_space.sample())
            yield


def passing_trainers(address: str) -> Rounds:
    """a trainer that steps, saves, restores and closes"""
    for size, num_envs in shapes(0):
        envs: Any = gym.make_vec(ENV_ID, num_envs, size=size, address=address)
        with closing(envs):
            envs.reset()
            snapshot = envs.snapshot()
            for _ in range(20):
                envs.step(envs.action_space.sample())
            envs.restore(snapshot)
        yield


def unary_abandoners(address: str) -> Rounds:
    """a pool that a unary client never closes"""
    with connect(address) as channel:
        service = env_services.EnvServiceStub(channel)
        for shape in shapes(1):
            service.Reset(env.ResetRequest(pool_id=service.Create(creation(*shape)).pool_id))
            yield


def dropped_connections(address: str) -> Rounds:
    """a pool whose connection drops in mid-step"""
    for (size, num_envs), recoverable in zip(shapes(2), itertools.cycle([False, True])):
        with playing(address, creation(size, num_envs, recoverable=recoverable)) as (sent, pool_id):
            sent.put(step_request(pool_id, num_envs))
        yield


def killed_clients(address: str) -> Rounds:
    """a client that is killed with 100 pools open"""
    for seed in itertools.count(3):
        command = [sys.executable, "-m", __name__, address, str(seed)]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as client:
            try:
                read_after(client, READY)
            finally:
                client.kill()
        yield


def hold_pools(address: str, seed: int) -> None:
    held = []
    for size, num_envs in itertools.islice(shapes(seed), POOLS_A_KILLED_CLIENT):
        held.append(gym.make_vec(ENV_ID, num_envs, size=size, address=address))
        held[-1].reset()
    print(READY, flush=True)
    sys.stdin.read()


def deaf_clients(address: str) -> Rounds:
    """a client that asks for 1 GB of steps and a run, and reads nothing"""
    while True:
        with playing(address, creation(100, 100)) as (sent, pool_id), connect(address) as channel:
            for _ in range(1000):
                sent.put(step_request(pool_id, 100))
            unread = endless_run(channel)
            yield
            unread.cancel()


def scorers(address: str) -> Rounds:
    """up to 30,000 games to score, one of them malformed"""
    for games in itertools.cycle([1, 300, 30_000]):
        scores = dummy_snake.score_many(None, ["4 1 1 3 1 2 D"] * games + ["?"], address=address)
        assert (scores.seconds.sum(), len(scores.errors)) == (6 * games, 1)
        yield


def runners(address: str) -> Rounds:
    """a run that finishes and one that is cancelled"""
    with connect(address) as channel:
        while True:
            assert dummy_snake.run("greedy", 100, address=address).episodes == 100
            responses = endless_run(channel)
            next(responses)
            responses.cancel()
            yield


def worlds(address: str) -> Rounds:
    """a dm_env_rpc world, every other one abandoned"""
    for (size, _), tidy in zip(shapes(4), itertools.cycle([False, True])):
        with connect(address) as channel:
            link = connection.Connection(channel)
            settings = {"size": tensor_utils.pack_tensor(size)}
            name = link.send(dm.CreateWorldRequest(settings=settings)).world_name
            specs = link.send(dm.JoinWorldRequest(world_name=name)).specs
            for _ in range(3):
                link.send(dm.StepRequest(requested_observations=list(specs.observations)))
                link.send(dm.ResetRequest())
            if tidy:
                link.send(dm.LeaveWorldRequest())
                link.send(dm.DestroyWorldRequest(world_name=name))
        yield


def refused_clients(address: str) -> Rounds:
    """a request that is refused"""
    codes = grpc.StatusCode
    with connect(address) as channel:
        service = env_services.EnvServiceStub(channel)
        cases = [
            (service.Create, creation(1024, 100_000), codes.RESOURCE_EXHAUSTED),
            (service.Create, creation(1, 1), codes.INVALID_ARGUMENT),
            (service.Step, env.StepRequest(packed_actions=bytes(1 << 20)), codes.NOT_FOUND),
        ]
        for method, request, code in itertools.cycle(cases):
            call = method.future(request)
            assert call.code() == code, call.details()
            yield


def schedule(seconds: float, pools: int) -> dict[Callable[[str], Rounds], int]:
    """How many rounds each kind of client makes. Three kinds share the abandoned pools."""
    rounds: dict[Callable[[str], Rounds], float] = {
        unary_abandoners: 0.4 * pools,
        dropped_connections: 0.3 * pools,
        killed_clients: 0.3 * pools / POOLS_A_KILLED_CLIENT,
        steady_trainer: seconds,
        passing_trainers: seconds / 2,
        deaf_clients: seconds / 15,
        scorers: seconds / 2,
        runners: seconds / 3,
        worlds: seconds * 2,
        refused_clients: seconds * 5,
    }
    return {traffic: math.ceil(count) for traffic, count in rounds.items()}


if __name__ == "__main__":
    hold_pools(sys.argv[1], int(sys.argv[2]))
