"""One env."""

import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from numpy.typing import NDArray
from typing_extensions import Unpack

from .base import RENDERING, PoolOwner
from .checks import AgentName, check_options, check_seed, check_snapshots
from .settings import Apples, plain
from .state import State, state_of
from .target import Options

BOOLS = frozenset((bool, np.bool_))


class DummySnakeEnv(PoolOwner, gymnasium.Env[NDArray[Any], SupportsIndex]):
    """`DummySnake-v0`: in this process, or on the server at `address`."""

    metadata: dict[str, Any] = RENDERING

    def __init__(
        self,
        *,
        address: str | None = None,
        threads: int | None = None,
        render_mode: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        spaces = self._open(1, "Disabled", address, threads, render_mode, options)
        self.observation_space, self.action_space = spaces
        # Gymnasium's vector envs write to the metadata of their first env.
        self.metadata = dict(self.metadata)
        self.render_mode = render_mode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        """Start an episode. The options `level` and `apples` pick its board."""
        first_seed = check_seed(seed)
        start = plain(check_options(options, ("level", "apples"))) if options else None
        if first_seed is None and self._needs_seed:
            first_seed = self._seed_from_np_random()
        observation, _, _, _, info = self._pool.reset_one(first_seed, start)
        self._needs_seed = False
        if seed is not None:
            super().reset(seed=plain(seed))
        return observation, info

    def step(self, action: SupportsIndex) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        """Turn as the action says, and move one cell."""
        if type(action) not in BOOLS:
            try:
                return self._pool.step_one(operator.index(action))
            except (TypeError, OverflowError):
                pass
        last = self._pool.action_count - 1
        raise TypeError(f"the action must be one integer from 0 to {last}, not {action!r}")

    def set_curriculum(
        self, *, levels: Sequence[int] | None = None, apples: Apples | None = None
    ) -> None:
        """Change the levels or the apples of all later episodes. What is left out stays."""
        self._set_curriculum(levels, apples, None)

    def observe(self) -> NDArray[Any]:
        """The current observation. Nothing moves."""
        return self._pool.observe_one()[0]

    def action_masks(self) -> NDArray[np.bool_]:
        """The current `info["action_mask"]`, under the name that `MaskablePPO` looks for."""
        return np.asarray(self._pool.observe_one()[4]["action_mask"], np.bool_)

    def state(self) -> State:
        """The snake, the apples, the heading and the time."""
        return state_of(self._pool, 0)

    def agent_actions(self, agent: AgentName) -> int:
        """What a built-in agent would do now. Nothing moves."""
        return int(self._pool.agent_actions(agent, None)[0])

    def export(self) -> str:
        """The episode so far as the text of a judge's file. Not possible with `respawn`."""
        return self._pool.export_one()

    def row(self) -> dict[str, Any]:
        """The episode so far as its settings, level and moves, for `replay` and `score_rows`."""
        return self._pool.row_one()

    def snapshot(self) -> bytes:
        """The env's whole state, its random streams included."""
        return self._pool.snapshot(None)

    def restore(
        self, snapshot: bytes, *, seed: int | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        """Take on a saved state, and give its observation and info. `seed` redraws its future."""
        self._pool.restore(check_snapshots(snapshot), None, check_seed(seed))
        self._needs_seed = False
        observation, _, _, _, info = self._pool.observe_one()
        return observation, info

    def render(self) -> Any:
        """Text with the render mode `ansi`, and a picture with `rgb_array`."""
        return None if self.render_mode is None else self._pool.render(self.render_mode, 0)

    def close(self) -> None:
        self._pool.close()
