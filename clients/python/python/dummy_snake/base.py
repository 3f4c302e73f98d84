"""What the single and the vector env share: their pool, spec, first seed, copies and pickles."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding

from _dummy_snake import native

from .checks import SEEDS
from .secret import Token
from .settings import engine_settings, plain
from .stored import migrated_spec, migrated_state
from .target import Options, Target, split

RENDERING: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 8}


class PoolOwner:
    _arguments: tuple[dict[str, Any], int, str, Target, int | None]
    _early_curricula: tuple[dict[str, Any], ...] = ()
    _pool: native.Pool
    _np_random: np.random.Generator | None
    _np_random_seed: int | None
    _needs_seed = False
    """Whether the next reset without a seed takes one from `np_random`."""

    def _open(
        self,
        num_envs: int,
        autoreset: str,
        address: str | None,
        threads: int | None,
        render_mode: str | None,
        options: Options,
    ) -> tuple[spaces.Box, "spaces.Discrete[Any]"]:
        """Make the pool, and give the observation space and the action space of one env."""
        settings, target = split(address, options)
        if render_mode not in (modes := [None, *RENDERING["render_modes"]]):
            raise ValueError(f"render_mode must be one of {modes}, not {render_mode!r}")
        self._arguments = settings, plain(num_envs), autoreset, target, plain(threads)
        self._pool, self._needs_seed = native.Pool(*self._arguments), True
        low, high, shape, dtype = self._pool.observation_box
        observations = spaces.Box(low, high, shape, np.dtype(dtype).type)
        return observations, spaces.Discrete(self._pool.action_count)

    @property
    def spec(self) -> EnvSpec | None:
        return vars(self).get("spec")

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """`gymnasium.make` assigns its arguments as they were given, and JSON must carry them."""
        if spec is not None:
            if (migrated := migrated_spec(spec)) is not spec:
                self._pool.close()
                self._arguments[0]["levels"] = migrated.kwargs["levels"]
                self._pool = native.Pool(*self._arguments)
            kwargs = {name: self._storable(name, value) for name, value in migrated.kwargs.items()}
            spec = replace(spec, kwargs=kwargs, max_episode_steps=plain(spec.max_episode_steps))
        vars(self)["spec"] = spec

    def _storable(self, name: str, value: Any) -> Any:
        if name == "token" and value is not None:
            return Token(value)
        if name in self._arguments[0]:
            return self._arguments[0][name]
        return os.fspath(value) if isinstance(value, os.PathLike) else plain(value)

    @property
    def np_random(self) -> np.random.Generator:
        if self._np_random is None:
            self._np_random, self._np_random_seed = seeding.np_random()
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed, self._needs_seed = generator, -1, True

    def _seed_from_np_random(self) -> int:
        """So that `np_random` decides the episodes, and `np_random_seed` repeats them."""
        generator, seed = self.np_random, self._np_random_seed
        if seed is None or seed == -1:
            return int(generator.integers(SEEDS, dtype=np.uint64))
        return seed % SEEDS

    def _set_curriculum(self, levels: Any, apples: Any, indices: list[int] | None) -> None:
        change = {**engine_settings({"levels": levels, "apples": apples}), "indices": indices}
        self._pool.set_curriculum(change)
        # Until the first reset there is no snapshot, so a copy must make the change again.
        if self._needs_seed:
            self._early_curricula = (*self._early_curricula, change)

    def __getstate__(self) -> dict[str, Any]:
        try:
            saved = self._pool.snapshot(None), self._pool.save_history()
        except ResetNeeded:
            return {**vars(self), "_pool": (self._arguments, None, None)}
        return {**vars(self), "_pool": (self._arguments, *saved)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = migrated_state(state)
        arguments, snapshot, history = state["_pool"]
        pool = native.Pool(*arguments)
        for change in state.get("_early_curricula", ()):
            pool.set_curriculum(change)
        if snapshot is not None:
            pool.restore([snapshot], None, None)
        if history is not None:
            pool.load_history(history)
        vars(self).update(state, _pool=pool)
