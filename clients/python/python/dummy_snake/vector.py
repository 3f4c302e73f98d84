"""A batch of envs that steps in one native call."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Unpack

from _dummy_snake import native

from . import in_flight
from .copying import portable, revived
from .pool import (
    RENDERING,
    AgentName,
    check_actions,
    check_options,
    check_render_mode,
    check_seed,
    check_snapshots,
    observation_space,
)
from .secret import DiscreetSpec
from .settings import plain
from .state import State, state_of
from .target import Options, split

Info: TypeAlias = dict[str, Any]
Flags: TypeAlias = NDArray[np.bool_]
Step: TypeAlias = tuple[NDArray[Any], NDArray[np.float64], Flags, Flags, Info]

HANDOVER_NANOS = 50_000
"""A shorter step is not worth another thread."""


class DummySnakeVectorEnv(VectorEnv[NDArray[Any], ArrayLike, NDArray[Any]]):
    """`num_envs` envs of `DummySnake-v0`: in this process, or on the server at `address`.

    It returns what `SyncVectorEnv` over the single env would. Every call writes straight into
    arrays that nobody else holds, so there is no copy for `copy=False` to save.
    """

    metadata: dict[str, Any] = {**RENDERING, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    spec: Any = DiscreetSpec()
    _finish_step: Callable[[], Step] | None = None
    """Set between `send` and `recv`."""

    def __init__(
        self,
        num_envs: int = 1,
        *,
        address: str | None = None,
        threads: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        **options: Unpack[Options],
    ) -> None:
        check_render_mode(render_mode, self.metadata["render_modes"])
        modes = [mode.value for mode in AutoresetMode]
        if not isinstance(autoreset_mode, AutoresetMode) and autoreset_mode not in modes:
            raise ValueError(f"autoreset_mode must be one of {modes}, not {autoreset_mode!r}")
        mode = AutoresetMode(autoreset_mode)
        settings, target = split(address, options)
        self._arguments = settings, num_envs, mode.value, target, threads
        self._native = native.Pool(*self._arguments)
        self._steps_in_background = address is None and self._native.step_nanos > HANDOVER_NANOS
        self.metadata = {**self.metadata, "autoreset_mode": mode}
        # Gymnasium's own vector envs have this too, and TorchRL reads it.
        self.autoreset_mode = mode
        self.num_envs = int(num_envs)
        self.render_mode = render_mode
        self.copy = copy
        self.single_observation_space = observation_space(self._pool)
        self.single_action_space = spaces.Discrete(self._pool.action_count)

    @cached_property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """Made on first use, since its bounds are several times as large as a batch."""
        return batch_space(self.single_observation_space, self.num_envs)

    @cached_property
    def action_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        return batch_space(self.single_action_space, self.num_envs)

    @property
    def _pool(self) -> native.Pool:
        if self._finish_step is not None:
            raise RuntimeError("a step is in flight; call recv first")
        return self._native

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | NDArray[np.integer[Any]] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[NDArray[Any], Info]:
        """Start episodes. An integer seed gives env i `seed + i`, and a list gives one each.

        The option `reset_mask` picks the envs. `level` and `apples`, one value or one an env, pick
        their boards for this episode.
        """
        options = check_options(options, ("reset_mask", "level", "apples"))
        mask = options.pop("reset_mask", None)
        mask = None if mask is None else self._check_mask(mask)
        columns = {key: self._one_an_env(key, plain(value)) for key, value in options.items()}
        seeds = plain(seed)
        if isinstance(seeds, list):
            columns["seed"] = [check_seed(seed) for seed in self._one_an_env("seed", seeds)]
        first_seed = None if "seed" in columns else check_seed(seeds)

        starts = []
        if columns:
            indices = range(self.num_envs) if mask is None else np.flatnonzero(mask).tolist()
            starts = [
                {"index": index, **{key: column[index] for key, column in columns.items()}}
                for index in indices
            ]
        observations, _, _, _, info = self._pool.reset({"seed": first_seed, "starts": starts}, mask)
        super().reset(seed=first_seed)
        return observations, info

    def _check_mask(self, mask: object) -> NDArray[np.uint8]:
        if not isinstance(mask, np.ndarray) or mask.dtype != np.bool_:
            raise TypeError("reset_mask must be a NumPy array of bool")
        if mask.shape != (self.num_envs,) or not np.count_nonzero(mask):
            raise ValueError(f"reset_mask must have shape ({self.num_envs},) and at least one True")
        return mask.view(np.uint8)

    def _one_an_env(self, name: str, value: Any) -> list[Any]:
        if not isinstance(value, list) or (name == "apples" and all(map(_is_cell, value))):
            return [value] * self.num_envs
        if len(value) != self.num_envs:
            raise ValueError(f"{name} must be one value or {self.num_envs}, not {len(value)}")
        return value

    def step(self, actions: ArrayLike) -> Step:
        """Move every env by its action."""
        return self._pool.step(check_actions(actions, self.num_envs))

    def send(self, actions: ArrayLike) -> None:
        """Begin a step, and return while it runs. Only `recv` may follow."""
        self._pool.send(check_actions(actions, self.num_envs))
        self._finish_step = in_flight.begin(self._native.recv, self._steps_in_background)

    def recv(self) -> Step:
        """Finish the step that `send` began, and return what `step` would have."""
        if self._finish_step is None:
            raise RuntimeError("no step is in flight; call send first")
        try:
            result = self._finish_step()
        except BaseException as error:
            # Ctrl-C does not stop a step on another thread, so that one can be waited for again.
            if isinstance(error, Exception) or not self._steps_in_background:
                self._finish_step = None
            raise
        self._finish_step = None
        return result

    def observe(self, indices: Iterable[int] | None = None) -> NDArray[Any]:
        """The current observations of these envs, or of all. Nothing moves."""
        observations = self._pool.observe()[0]
        return observations if indices is None else observations[self._indices(indices)]

    def state(self, indices: Iterable[int] | None = None) -> list[State]:
        """The snake, the apples, the heading and the time of these envs, or of all."""
        return [state_of(self._pool, index) for index in self._indices(indices)]

    def agent_actions(
        self, agent: AgentName, indices: Iterable[int] | None = None
    ) -> NDArray[np.int64]:
        """What a built-in agent would do now in these envs, or in all. Nothing moves."""
        return self._pool.agent_actions(agent, None if indices is None else self._indices(indices))

    def snapshot(self, indices: Iterable[int] | None = None) -> bytes:
        """The whole state of these envs, or of all, their random streams included."""
        return self._pool.snapshot(None if indices is None else self._indices(indices))

    def restore(
        self,
        snapshot: bytes | Sequence[bytes],
        indices: Iterable[int] | None = None,
        *,
        seed: int | None = None,
    ) -> tuple[NDArray[Any], Info]:
        """Set these envs, or all, to saved states, and give the observations and info of all.

        The snapshot, or a list of them, holds one env for each index, or one that they all get.
        With `seed`, env i draws its future from `seed + i`.
        """
        chosen = None if indices is None else self._indices(indices)
        self._pool.restore(check_snapshots(snapshot), chosen, check_seed(seed))
        observations, _, _, _, info = self._pool.observe()
        return observations, info

    def render(self) -> tuple[Any, ...] | None:
        """A frame for each env: text with the mode `ansi`, and a picture with `rgb_array`."""
        if self.render_mode is None:
            return None
        return tuple(self._pool.render(self.render_mode, index) for index in range(self.num_envs))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_native": portable(self._pool, self._arguments)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _native=revived(*state["_native"]))

    def _indices(self, indices: Iterable[int] | None) -> list[int]:
        chosen: list[int] = plain(list(range(self.num_envs) if indices is None else indices))
        for index in chosen:
            if type(index) is not int or not 0 <= index < self.num_envs:
                last = self.num_envs - 1
                raise ValueError(f"indices must be integers from 0 to {last}, not {index!r}")
        return chosen

    def close_extras(self, **kwargs: Any) -> None:
        # Gymnasium 1.2 closes an env when it is collected, even one whose settings were refused.
        if not hasattr(self, "_native"):
            return
        if self._finish_step is not None and self._steps_in_background:
            self.recv()
        self._finish_step = None
        self._native.close()


def _is_cell(value: object) -> bool:
    return isinstance(value, list) and len(value) == 2 and not isinstance(value[0], list)
