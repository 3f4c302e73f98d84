"""A batch of envs that steps in one native call."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Unpack

from _dummy_snake import native

from . import tiling
from .base import RENDERING, PoolOwner
from .checks import AgentName, check_actions, check_options, check_seed, check_snapshots
from .settings import Apples, plain
from .state import State, state_of
from .target import Options

Info: TypeAlias = dict[str, Any]
Flags: TypeAlias = NDArray[np.bool_]
Step: TypeAlias = tuple[NDArray[Any], NDArray[np.float64], Flags, Flags, Info]

METHODS = (
    "action_masks",
    "agent_actions",
    "observe",
    "render",
    "set_curriculum",
    "snapshot",
    "state",
)
"""Those of the single env that `call` offers."""


class DummySnakeVectorEnv(PoolOwner, VectorEnv[NDArray[Any], ArrayLike, NDArray[Any]]):
    """`num_envs` envs of `DummySnake-v0`: in this process, or on the server at `address`.

    It returns what `SyncVectorEnv` over the single env would. Every call writes straight into
    arrays that nobody else holds, so there is no copy for `copy=False` to save.
    """

    metadata: dict[str, Any] = {**RENDERING, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    render_envs: list[int] | None = None
    """The envs that `render` draws. `None` leaves the choice to it."""

    def __init__(
        self,
        num_envs: int = 1,
        *,
        address: str | None = None,
        threads: int | None = None,
        render_mode: str | None = None,
        render_envs: Iterable[int] | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        **options: Unpack[Options],
    ) -> None:
        modes = [mode.value for mode in AutoresetMode]
        if not isinstance(autoreset_mode, AutoresetMode) and autoreset_mode not in modes:
            raise ValueError(f"autoreset_mode must be one of {modes}, not {autoreset_mode!r}")
        mode = AutoresetMode(autoreset_mode)
        single_spaces = self._open(num_envs, mode.value, address, threads, render_mode, options)
        self.single_observation_space, self.single_action_space = single_spaces
        self.metadata = {**self.metadata, "autoreset_mode": mode}
        # Gymnasium's own vector envs have this too, and TorchRL reads it.
        self.autoreset_mode = mode
        self.num_envs = plain(num_envs)
        self.render_mode = render_mode
        self.copy = copy
        try:
            self.render_envs = None if render_envs is None else self._check_drawn(render_envs)
        except (TypeError, ValueError):
            self._pool.close()
            raise

    def _check_drawn(self, given: Iterable[int]) -> list[int]:
        if not isinstance(given, Iterable):
            raise TypeError(f"render_envs must be indices such as range(4), not {given!r}")
        chosen = self._indices(given, "render_envs")
        if not chosen or len(set(chosen)) < len(chosen):
            raise ValueError("render_envs must name at least one env, and none twice")
        return chosen

    @cached_property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """Made on first use, since its bounds are several times as large as a batch."""
        return batch_space(self.single_observation_space, self.num_envs)

    @cached_property
    def action_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        return batch_space(self.single_action_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | NDArray[np.integer[Any]] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[NDArray[Any], Info]:
        """Start episodes. An integer seed gives env i `seed + i`, and a list gives one each.

        The option `reset_mask` picks the envs. `level` and `apples`, one value or one an env, pick
        their boards for this episode. A reset of every env also ends a step in flight.
        """
        options = check_options(options, ("reset_mask", "level", "apples"))
        mask = options.pop("reset_mask", None)
        mask = None if mask is None else self._check_mask(mask)
        columns = {key: self._one_an_env(key, plain(value)) for key, value in options.items()}
        seeds = plain(seed)
        if isinstance(seeds, list):
            columns["seed"] = [check_seed(seed) for seed in self._one_an_env("seed", seeds)]
        first_seed = None if "seed" in columns else check_seed(seeds)
        if first_seed is None and self._needs_seed:
            first_seed = self._seed_from_np_random()
        if "apples" in columns:
            native.check_listed_apples(
                sum(len(a) for a in columns["apples"] if isinstance(a, list))
            )

        starts = []
        if columns:
            indices = range(self.num_envs) if mask is None else np.flatnonzero(mask).tolist()
            starts = [
                {"index": index, **{key: column[index] for key, column in columns.items()}}
                for index in indices
            ]
        observations, _, _, _, info = self._pool.reset({"seed": first_seed, "starts": starts}, mask)
        self._needs_seed = self._needs_seed and mask is not None and not mask.all()
        super().reset(seed=None if "seed" in columns else seeds)
        return observations, info

    def _check_mask(self, given: ArrayLike) -> NDArray[np.uint8]:
        mask = np.asarray(given)
        if mask.dtype != np.bool_:
            raise TypeError(f"reset_mask must hold bools, not {mask.dtype}")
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
        """Begin a step, and return while it runs. `recv` finishes it."""
        self._pool.send(check_actions(actions, self.num_envs))

    def recv(self) -> Step:
        """Finish the step that `send` began, and return what `step` would have."""
        return self._pool.recv()

    def set_curriculum(
        self,
        *,
        levels: Sequence[int] | None = None,
        apples: Apples | None = None,
        indices: Iterable[int] | None = None,
    ) -> None:
        """Change the levels or the apples of all later episodes, in these envs or in all.

        Running episodes go on as they are, and what is left out stays as it is.
        """
        self._set_curriculum(levels, apples, None if indices is None else self._indices(indices))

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
        self._needs_seed = False
        observations, _, _, _, info = self._pool.observe()
        return observations, info

    def render(self) -> tuple[Any, ...] | None:
        """A frame for each env: text with the mode `ansi`, and a picture with `rgb_array`.

        The pictures shrink to fit one video. If `render_envs` names only some envs, or not all
        would fit, they are the pieces of one picture of a few, which `RecordVideo` puts together.
        """
        if self.render_mode is None:
            return None
        if self.render_mode == "rgb_array":
            return tiling.frames(self._pool, self.num_envs, self.render_envs)
        return tuple(self._call("render", self.render_envs or range(self.num_envs)))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """For each env, what a method of the single env returns, or what an attribute holds."""
        return tuple(self._call(name, range(self.num_envs), *args, **kwargs))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """The same as `call`, as in `SyncVectorEnv`."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        raise AttributeError(f"cannot set {name!r}: settings are fixed, but for set_curriculum()")

    def _call(self, name: str, indices: Iterable[int], *args: Any, **kwargs: Any) -> list[Any]:
        chosen = self._indices(indices)
        if name == "action_masks":
            return list(self._pool.observe()[4]["action_mask"][chosen].astype(np.bool_))
        if name == "agent_actions":
            return list(self.agent_actions(*args, indices=chosen, **kwargs).tolist())  # type: ignore[misc]
        if name == "render":
            return [self.render_mode and self._pool.render(self.render_mode, i) for i in chosen]
        if name == "set_curriculum":
            self.set_curriculum(*args, indices=chosen, **kwargs)
            return [None] * len(chosen)
        if name == "snapshot":
            return [self.snapshot([index]) for index in chosen]
        if name in METHODS:
            return list(getattr(self, name)(chosen))
        attributes = {
            "action_space": self.single_action_space,
            "metadata": self.metadata,
            "observation_space": self.single_observation_space,
            "render_mode": self.render_mode,
            "spec": self.spec,
        }
        if name not in attributes:
            raise AttributeError(f"the envs have {[*METHODS, *attributes]}, and no {name!r}")
        return [attributes[name]] * len(chosen)

    def _indices(self, indices: Iterable[int] | None, name: str = "indices") -> list[int]:
        chosen: list[int] = plain(range(self.num_envs) if indices is None else indices)
        chosen = chosen if isinstance(chosen, list) else plain(list(chosen))
        for index in chosen:
            if type(index) is not int or not 0 <= index < self.num_envs:
                last = self.num_envs - 1
                raise ValueError(f"{name} must be integers from 0 to {last}, not {index!r}")
        return chosen

    def close_extras(self, **kwargs: Any) -> None:
        # Gymnasium 1.2 closes an env when it is collected, even one whose settings were refused.
        if hasattr(self, "_pool"):
            self._pool.close()


def _is_cell(value: object) -> bool:
    return isinstance(value, list) and len(value) == 2 and not isinstance(value[0], list)
