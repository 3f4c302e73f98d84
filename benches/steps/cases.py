"""Ways to use an env that no headline row covers, and the play that each is timed on."""

import random
import time
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dummy_snake import DummySnakeVectorEnv

CHOICES: dict[str, tuple[Any, ...]] = {
    "envs": (1, 16, 256, 4096, 65536),
    "size": (4, 12, 31, 100, 1024),
    "observation": ("window", "grid", "planes", "features", "pixels"),
    "actions": ("absolute", "relative"),
    "autoreset": ("NextStep", "SameStep", "Disabled"),
    "apples": ("one", "default", "many"),
    "snakes": ("random", "expert"),
}
MEMORY_MAX_BYTES = 1 << 30
STEPS = 48
"""The length of the play that is timed, again and again."""
EXPERTS = 4
GROWTH_SECS_MAX = 1
"""Snakes grow until they cover half of the board, or for this long."""


@dataclass(frozen=True)
class Case:
    envs: int = 4096
    size: int = 12
    observation: str = "window"
    actions: str = "absolute"
    autoreset: str = "NextStep"
    apples: str = "one"
    snakes: str = "random"

    def __str__(self) -> str:
        """How it differs from row A."""
        changed = [item for item in vars(self).items() if item not in vars(Case()).items()]
        return ", ".join(f"{name}={value}" for name, value in changed) or "row A"

    @property
    def apple_count(self) -> int:
        return {"one": 1, "default": self.size, "many": self.size**2 // 4}[self.apples]

    def settings(self) -> dict[str, Any]:
        return {
            "size": self.size,
            "observation": self.observation,
            "actions": self.actions,
            "apples": self.apple_count,
            "respawn": self.apples != "default",
        }

    def fits(self) -> bool:
        cell_bytes = {"grid": 1, "planes": 20, "pixels": 27}.get(self.observation, 0)
        env_bytes = (self.size + 10) ** 2 * (1 + 3 * cell_bytes) + 16 * self.apple_count + 1000
        return self.envs * env_bytes <= MEMORY_MAX_BYTES


def variations() -> list[Case]:
    """Row A, with one thing changed at a time. A case that is too large gets fewer envs."""
    changed = [Case(**{name: value}) for name, values in CHOICES.items() for value in values]
    return list(dict.fromkeys(case if case.fits() else replace(case, envs=256) for case in changed))


def sample(count: int, seed: int) -> list[Case]:
    draw = random.Random(seed)
    cases: list[Case] = []
    while len(cases) < count:
        case = Case(**{name: draw.choice(values) for name, values in CHOICES.items()})
        if case.fits():
            cases.append(case)
    return cases


@dataclass(frozen=True)
class Play:
    """Actions for each step and env, and the snapshots that they start from, one an env."""

    actions: NDArray[np.int64]
    snapshots: list[bytes] | None


def play_of(case: Case) -> Play:
    if case.snakes == "random":
        choices = 4 if case.actions == "absolute" else 3
        steps = max(STEPS, 4096 // case.envs)
        return Play(np.random.default_rng(0).integers(choices, size=(steps, case.envs)), None)
    with closing(DummySnakeVectorEnv(EXPERTS, **case.settings())) as envs:
        _, info = envs.reset(seed=0)
        goal = case.size // 2 if case.apples == "default" else case.size**2 // 2
        deadline = time.monotonic() + GROWTH_SECS_MAX
        while info["length"].max() < goal and time.monotonic() < deadline:
            *_, info = envs.step(envs.agent_actions("expert"))
        snapshots = [envs.snapshot([index]) for index in range(EXPERTS)]
        actions = []
        for _ in range(STEPS):
            actions.append(envs.agent_actions("expert"))
            envs.step(actions[-1])
    # In no order, so that the processor cannot learn the pattern.
    copied = np.random.default_rng(0).integers(EXPERTS, size=case.envs)
    return Play(np.ascontiguousarray(np.array(actions)[:, copied]), [snapshots[i] for i in copied])
