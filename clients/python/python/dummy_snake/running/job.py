"""Plays ranges of a run's episodes, wherever it is sent."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike, NDArray

from _dummy_snake import native

from ..checks import AgentName, check_actions
from ..target import Target, under_way

Policy: TypeAlias = Callable[[NDArray[Any], dict[str, Any]], ArrayLike]
Records: TypeAlias = bytes
"""How some episodes went, in the engine's form. Those of consecutive parts can be joined."""
Keep: TypeAlias = Literal["totals", "records", "moves"]
Sink: TypeAlias = Callable[[dict[str, Any], Records], None]

EPISODES_AN_ENV = 4
"""In one round. More would keep its batch full for longer, and leave a cluster fewer to share."""
BATCH_ENVS, BATCH_BYTES = 4096, 64 << 20
"""A policy's batch has this many envs by default, unless their observations would take more."""


@dataclass(frozen=True)
class Job:
    agent: AgentName | Policy
    settings: dict[str, Any]
    seed: int
    keep: Keep
    target: Target
    threads: int | None
    num_envs: int
    fixed_batch: bool = False

    def __post_init__(self) -> None:
        if not callable(self.agent) and self.agent not in native.AGENTS:
            names = native.AGENTS
            raise ValueError(f"agent must be a function or one of {names}, not {self.agent!r}")
        if type(self.num_envs) is not int or self.num_envs < 1:
            raise ValueError(f"num_envs must be an integer of at least 1, not {self.num_envs!r}")

    @property
    def round_episodes(self) -> int:
        """Ranges start at multiples of this, so a policy sees the same batches wherever it runs."""
        return EPISODES_AN_ENV * self.num_envs if callable(self.agent) else 1

    def part(self, first: int, count: int) -> native.Run:
        return native.Run(self.settings, first, count, self.seed)

    def target_of(self, episodes: range) -> Target:
        """All but a job's first episodes wait for a server that is full or down."""
        return under_way(self.target) if episodes.start > 0 else self.target

    def play(self, first: int, count: int, sink: Sink) -> None:
        """Give `sink` the totals and the records of these episodes, in order and in parts."""
        if not callable(self.agent):
            self.part(first, count).play(self.agent, self.keep, self.threads, self.target, sink)
            return
        for start in range(first, first + count, self.round_episodes):
            episodes = range(start, min(start + self.round_episodes, first + count))
            sink(*self._play_round(self.agent, episodes))

    def _play_round(self, policy: Policy, episodes: range) -> tuple[dict[str, Any], Records]:
        num_envs = min(self.num_envs, len(episodes))
        options = {"keep": self.keep, "num_envs": num_envs, "fixed_batch": self.fixed_batch}
        part = self.part(episodes.start, len(episodes))
        round_ = native.Round(part, options, self.target_of(episodes), self.threads)
        with closing(round_):
            actions = None
            while shown := round_.advance(actions):
                actions = check_actions(policy(*shown), len(shown[0]))
            return round_.close()


def default_num_envs(run: native.Run) -> int:
    return max(min(BATCH_ENVS, BATCH_BYTES // run.observation_bytes), 1)
