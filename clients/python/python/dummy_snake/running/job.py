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
"""In one round. More would waste fewer steps at its end, and leave a cluster fewer to share."""


@dataclass(frozen=True)
class Job:
    agent: AgentName | Policy
    settings: dict[str, Any]
    seed: int
    keep: Keep
    target: Target
    threads: int | None
    num_envs: int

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

    def pool(self, episodes: range) -> native.Pool:
        """Envs for these episodes. All but a job's first wait for a server that is full or down."""
        target = under_way(self.target) if episodes.start > 0 else self.target
        num_envs = min(self.num_envs, len(episodes))
        return native.Pool(self.settings, num_envs, "NextStep", target, self.threads)

    def play(self, first: int, count: int, sink: Sink) -> None:
        """Give `sink` the totals and the records of these episodes, in order and in parts."""
        part = self.part(first, count)
        if not callable(self.agent):
            part.play(self.agent, self.keep, self.threads, self.target, sink)
            return
        for start in range(first, first + count, self.round_episodes):
            episodes = range(start, min(start + self.round_episodes, first + count))
            records = self._play_round(self.agent, part, episodes)
            sink(native.Run.totals_of(records), records)

    def _play_round(self, policy: Policy, part: native.Run, episodes: range) -> Records:
        num_envs = min(self.num_envs, len(episodes))
        round_ = native.Round(part, episodes.start, len(episodes), num_envs, self.keep == "moves")
        with closing(self.pool(episodes)) as pool:
            while True:
                if starts := round_.starts():
                    observations, _, _, _, info = pool.reset({"starts": starts})
                actions = check_actions(policy(observations, info), num_envs)
                observations, _, terminated, truncated, info = pool.step(actions)
                if not round_.note_step(actions, terminated, truncated, info):
                    return round_.records()
