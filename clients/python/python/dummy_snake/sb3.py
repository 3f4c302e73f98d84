"""A batch of envs for Stable-Baselines3 that steps in one native call."""

import time
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Unpack

from _dummy_snake import native

from .base import RENDERING
from .checks import check_actions, check_options
from .extras import needs_extra
from .settings import Apples
from .target import Options
from .tiling import square_frames
from .vector import METHODS, DummySnakeVectorEnv, Flags, Info

with needs_extra("sb3"):
    from stable_baselines3.common import vec_env
    from stable_baselines3.common.monitor import Monitor

__all__ = ["VecEnv"]

Indices: TypeAlias = int | Iterable[int] | None

OPTIONS = ("level", "apples")


class VecEnv(vec_env.VecEnv):
    """`num_envs` envs of `DummySnake-v0`: in this process, or on the server at `address`.

    It returns what `DummyVecEnv` over monitored single envs would, except that the info of an env
    whose episode goes on is empty: filling a dict for each would cost more than the step. `info`
    holds those numbers for the whole batch, as arrays.
    """

    def __init__(
        self,
        num_envs: int,
        *,
        address: str | None = None,
        threads: int | None = None,
        render_mode: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._envs = envs = DummySnakeVectorEnv(
            num_envs,
            address=address,
            threads=threads,
            render_mode=render_mode,
            autoreset_mode=AutoresetMode.SAME_STEP,
            **options,
        )
        self.render_mode = render_mode
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata = dict(RENDERING)
        self.info: Info = {}
        self._first_info: Info = {}
        self._actions: ArrayLike | None = None
        self._returns = np.zeros(envs.num_envs)
        self._made_at = time.monotonic()

    def reset(self) -> NDArray[Any]:
        """Start episodes, with what `seed` and `set_options` were given since the last reset."""
        each = [check_options(options, OPTIONS) for options in self._options]
        columns = {key: [options.get(key) for options in each] for key in set().union(*each)}
        observations, self.info = self._envs.reset(seed=self._seeds, options=columns)
        self._reset_seeds()
        self._reset_options()
        self._actions = None
        self._returns[:] = 0
        self._first_info = {key: self.info[key].copy() for key in native.INFO_KEYS}
        self.__dict__.pop("reset_infos", None)
        return observations

    @cached_property
    def reset_infos(self) -> list[Info]:
        """The info at the start of each env's episode, made only if a trainer reads it."""
        columns = (column.copy() for column in self._first_info.values())
        return [dict(zip(self._first_info, row, strict=True)) for row in zip(*columns, strict=True)]

    @cached_property
    def _monitor(self) -> native.Monitor:
        return native.Monitor(self._envs._pool)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_monitor"}

    def step_async(self, actions: ArrayLike) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[NDArray[Any], NDArray[np.float32], Flags, list[Info]]:
        actions, self._actions = self._actions, None
        if actions is None:
            raise RuntimeError("step_wait() needs a step_async() before it")
        actions, seconds = (
            check_actions(actions, self.num_envs),
            round(time.monotonic() - self._made_at, 6),
        )
        step = self._monitor.step(
            self._envs._pool, actions, self._returns, self._first_info, seconds
        )
        self.info = step[4]
        self.__dict__.pop("reset_infos", None)
        return step[:4]

    def set_curriculum(
        self,
        *,
        levels: Sequence[int] | None = None,
        apples: Apples | None = None,
        indices: Indices = None,
    ) -> None:
        """Change the levels or the apples of all later episodes. `env_method` has it too."""
        self._envs.set_curriculum(levels=levels, apples=apples, indices=self._get_indices(indices))

    def action_masks(self) -> Flags:
        """For each env and action, whether `MaskablePPO` may take it."""
        if not self.info:
            raise gymnasium.error.ResetNeeded("call reset() before action_masks()")
        masks: Flags = self.info["action_mask"].astype(np.bool_)
        return masks

    def get_images(self) -> Sequence[Any]:
        if self.render_mode != "rgb_array":
            raise ValueError(f"images need render_mode 'rgb_array', not {self.render_mode!r}")
        return square_frames(self._envs._pool, self.num_envs)

    def env_method(
        self, method_name: str, *args: Any, indices: Indices = None, **kwargs: Any
    ) -> list[Any]:
        """What a method of the single env would return for each of these envs."""
        if method_name not in METHODS:
            raise AttributeError(f"the envs have the methods {list(METHODS)}, not {method_name!r}")
        chosen = self._get_indices(indices)
        # MaskablePPO asks at every step, and the last info already has the answer.
        if method_name == "action_masks":
            return list(self.action_masks()[list(chosen)])
        return self._envs._call(method_name, chosen, *args, **kwargs)

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        chosen = self._get_indices(indices)
        if attr_name in METHODS:
            return [partial(self._method_of_one, attr_name, index) for index in chosen]
        if attr_name == "metadata":
            return [RENDERING for _ in chosen]
        return self._envs._call(attr_name, chosen)

    def _method_of_one(self, name: str, index: int, *args: Any, **kwargs: Any) -> Any:
        return self.env_method(name, *args, indices=index, **kwargs)[0]

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        self._envs.set_attr(attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        """True for `Monitor`, which is how callers ask whether they get `info["episode"]`."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._envs.close()
