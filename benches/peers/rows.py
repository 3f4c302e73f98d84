"""What is compared with what, and the ratio that each row aims for."""

import os
from dataclasses import dataclass, field

NUM_ENVS = 4096
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Job:
    """One figure: the summed rate of `processes` copies of a measurer."""

    name: str
    package: str
    module: str
    arguments: dict[str, object] = field(default_factory=dict, hash=False)
    processes: int = 1


@dataclass(frozen=True)
class Row:
    """Our job against the fastest of `peers`."""

    ours: Job
    peers: tuple[Job, ...]
    target: float


def ours(work: str, **arguments: object) -> Job:
    return Job(work, "dummy_snake", "time_ours", arguments)


def learner(work: str, interface: str, **arguments: object) -> Job:
    package = "stable_baselines3" if interface == "sb3" else "dummy_snake"
    module = "time_jax" if interface == "jax" else "time_features"
    return Job(work, package, module, arguments if interface == "jax" else {"interface": interface})


def peer(name: str, package: str, processes: int = 1, **arguments: object) -> Job:
    return Job(name, package, f"time_{package}", arguments, processes)


def pufferlib(processes: int) -> tuple[Job, ...]:
    # Its best batch size depends on the caches, so several compete.
    return tuple(
        peer(
            f"PufferLib, {processes} x {num_envs:,} envs", "pufferlib", processes, num_envs=num_envs
        )
        for num_envs in (128, 256, 1024)
    )


DM_ENV_RPC = peer("dm_env_rpc, one env", "dm_env_rpc")
ENVPOOL = peer("EnvPool, dm_env interface", "envpool", num_envs=NUM_ENVS)
JUMANJI = peer("Jumanji, jit and vmap", "jumanji", num_envs=NUM_ENVS)
JUMANJI_SCAN = peer("Jumanji, lax.scan", "jumanji", num_envs=NUM_ENVS, scan=True)

WINDOWS = {"num_envs": NUM_ENVS, "observation": "window"}
IN_PROCESS = ours("In-process, 4,096 envs, window, one thread", **WINDOWS, threads=1)
FEATURES = learner("In-process, 4,096 envs, features, one thread", "vector")

ROWS = {
    "A": Row(IN_PROCESS, pufferlib(processes=1), target=10),
    "B": Row(
        ours("gRPC, 4,096 envs, window", **WINDOWS, remote=True),
        pufferlib(processes=CORES),
        target=3.5,
    ),
    "C": Row(ours("gRPC, one env, grid", observation="grid", remote=True), (DM_ENV_RPC,), target=5),
    "D": Row(
        ours("In-process, 4,096 envs, planes", num_envs=NUM_ENVS, observation="planes"),
        (JUMANJI, ENVPOOL),
        target=10,
    ),
    "E": Row(
        ours("gRPC, 4,096 envs, planes", num_envs=NUM_ENVS, observation="planes", remote=True),
        (JUMANJI, ENVPOOL),
        target=5,
    ),
    "F": Row(
        Job("`run`, random agent, all cores", "dummy_snake", "time_run"),
        (JUMANJI_SCAN,),
        target=100,
    ),
    "H": Row(ours("In-process, one env, grid"), (peer("CartPole", "gymnasium"),), target=1),
    "I": Row(
        ours("In-process, 256 envs, window", num_envs=256, observation="window"),
        pufferlib(processes=1),
        target=5,
    ),
    "J": Row(
        ours("Row A with the heading-up window", **WINDOWS, threads=1, actions="relative"),
        (IN_PROCESS,),
        target=1 / 1.5,
    ),
    "K": Row(FEATURES, pufferlib(processes=1), target=3),
    "L": Row(
        learner("JAX, 4,096 envs, window", "jax", num_envs=NUM_ENVS), (JUMANJI_SCAN,), target=20
    ),
    "L2": Row(
        learner("JAX, 256 envs, window", "jax", num_envs=256),
        (peer("Jumanji, lax.scan, 256 envs", "jumanji", num_envs=256, scan=True),),
        target=5,
    ),
    "M": Row(
        learner("`run` of a policy, outside the policy", "policy"), (FEATURES,), target=1 / 1.25
    ),
    "N": Row(learner("Stable-Baselines3 on row K's work", "sb3"), (FEATURES,), target=1 / 1.5),
}
