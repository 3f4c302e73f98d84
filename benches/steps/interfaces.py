"""The ways to step an env from Python, each as a function from actions to what it returns."""

import queue
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from benches.harness import ROOT
from benches.steps.cases import Case

ENV_ID = "dummy_snake:DummySnake-v0"
Actions = NDArray[np.int64]


@dataclass(frozen=True)
class Stepper:
    step: Callable[[Actions], object]
    restore: Callable[[list[bytes]], object] | None = None


@contextmanager
def vector(case: Case, address: str | None) -> Iterator[Stepper]:
    options = {"address": address, "autoreset_mode": case.autoreset, **case.settings()}
    envs: Any = gym.make_vec(ENV_ID, case.envs, **options)

    def step_and_reset(actions: Actions) -> object:
        step = envs.step(actions)
        ended = step[2] | step[3]
        return step, envs.reset(options={"reset_mask": ended}) if ended.any() else None

    with closing(envs):
        envs.reset(seed=0)
        yield Stepper(step_and_reset if case.autoreset == "Disabled" else envs.step, envs.restore)


@contextmanager
def single(case: Case, address: str | None) -> Iterator[Stepper]:
    env: Any = gym.make(ENV_ID, address=address, **case.settings())

    def step(actions: Actions) -> object:
        step = env.step(actions[0])
        return step, env.reset() if step[2] or step[3] else None

    with closing(env):
        env.reset(seed=0)
        yield Stepper(step, env.unwrapped.restore)


@contextmanager
def sb3(case: Case, address: str | None) -> Iterator[Stepper]:
    from dummy_snake.sb3 import VecEnv

    with closing(VecEnv(case.envs, address=address, **case.settings())) as envs:
        envs.seed(0)
        envs.reset()
        yield Stepper(lambda actions: (envs.step(actions), envs.info))


@contextmanager
def raw_grpc(case: Case, address: str | None) -> Iterator[Stepper]:
    """Plain arrays on a Play stream, through grpcio."""
    import grpc

    sys.path.append(str(ROOT / "proto/dummy_snake/v1"))
    modules: Any = grpc.protos_and_services("env.proto")
    messages, services = modules
    requests: queue.SimpleQueue[object] = queue.SimpleQueue()
    with grpc.insecure_channel(str(address), [("grpc.max_receive_message_length", -1)]) as channel:
        responses = services.EnvServiceStub(channel).Play(iter(requests.get, None))

        def ask(kind: str, **request: object) -> Any:
            requests.put(messages.PlayRequest(**{kind: request}))
            response = next(responses)
            assert response.HasField(kind), response
            return getattr(response, kind)

        settings = case.settings() | {
            "observation": f"OBSERVATION_{case.observation.upper()}",
            "actions": f"ACTIONS_{case.actions.upper()}",
            "apples": {"count": case.apple_count},
        }
        autoreset = "AUTORESET_SAME_STEP" if case.autoreset == "SameStep" else None
        pool_id = ask("create", settings=settings, num_envs=case.envs, autoreset=autoreset).pool_id
        ask("reset", pool_id=pool_id, seed=0)

        def step(actions: Actions) -> object:
            packed = actions.astype(np.uint8).tobytes()
            return ask("step", pool_id=pool_id, packed_actions=packed)

        yield Stepper(step, lambda snapshots: ask("restore", pool_id=pool_id, snapshots=snapshots))
        ask("close", pool_id=pool_id)
        requests.put(None)


@contextmanager
def dm_env_rpc(case: Case, address: str | None) -> Iterator[Stepper]:
    import grpc
    from dm_env_rpc.v1 import connection, dm_env_adaptor

    with (
        grpc.insecure_channel(str(address), [("grpc.max_receive_message_length", -1)]) as channel,
        connection.Connection(channel) as link,
    ):
        env, _ = dm_env_adaptor.create_and_join_world(link, case.settings() | {"seed": 0}, {})
        (name,) = env.action_spec()
        yield Stepper(lambda actions: env.step({name: int(actions[0])}))


@dataclass(frozen=True)
class Interface:
    open: Callable[[Case, str | None], AbstractContextManager[Stepper]]
    package: str = "dummy_snake"
    remote: bool = False
    sends_arrays: bool = False
    fixed: tuple[tuple[str, Any], ...] = ()
    """What it gives no choice of."""
    autoresets: tuple[str, ...] = ("NextStep", "SameStep", "Disabled")


ONE_ENV = ("envs", 1), ("autoreset", "NextStep")
RANDOM = ("snakes", "random")
INTERFACES = {
    "vector": Interface(vector),
    "vector-remote": Interface(vector, remote=True),
    "single": Interface(single, fixed=ONE_ENV),
    "single-remote": Interface(single, remote=True, fixed=ONE_ENV),
    "sb3": Interface(sb3, "stable_baselines3", fixed=(("autoreset", "SameStep"), RANDOM)),
    "grpcio": Interface(
        raw_grpc, "grpc_tools", remote=True, sends_arrays=True, autoresets=("NextStep", "SameStep")
    ),
    "dm_env_rpc": Interface(
        dm_env_rpc, "dm_env_rpc", remote=True, sends_arrays=True, fixed=(*ONE_ENV, RANDOM)
    ),
}
