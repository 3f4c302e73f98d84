"""One env as pure functions for JAX, with Jumanji's names. `jax.vmap` makes the batch."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Unpack

from _dummy_snake import native

from .extras import needs_extra
from .settings import Settings, engine_settings

with needs_extra("jax"):
    import jax
    import jax.numpy as jnp

__all__ = ["Env", "Spec", "State", "StepType", "TimeStep", "make"]

_TARGETS = {True: "dummy_snake_reset", False: "dummy_snake_step"}
_NUMBERS = [key for key in native.INFO_KEYS if key != "action_mask"]

for _is_reset, _target in _TARGETS.items():
    jax.ffi.register_ffi_target(_target, native.xla_handler(_is_reset), platform="cpu")


class StepType(IntEnum):
    FIRST = 0
    MID = 1
    LAST = 2


class State(NamedTuple):
    """An env's whole state, its random streams included. Only the engine reads its bytes."""

    data: jax.Array


class TimeStep(NamedTuple):
    step_type: jax.Array
    """int8, a `StepType`."""
    reward: jax.Array
    """float32."""
    discount: jax.Array
    """float32: 0 after a crash or a cleared board, and otherwise 1, also when time is up."""
    observation: jax.Array
    extras: dict[str, Any]
    """The info of `observation`; `next_obs` and `final_info` are those before any restart."""

    def first(self) -> jax.Array:
        return self.step_type == StepType.FIRST

    def mid(self) -> jax.Array:
        return self.step_type == StepType.MID

    def last(self) -> jax.Array:
        return self.step_type == StepType.LAST


@dataclass(frozen=True)
class Spec:
    """The shape, the dtype and the bounds of an observation or an action."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    minimum: float
    maximum: float

    @property
    def num_values(self) -> int:
        """How many values an integer can have."""
        return int(self.maximum - self.minimum) + 1

    def generate_value(self) -> jax.Array:
        return jnp.zeros(self.shape, self.dtype)


@dataclass(frozen=True)
class Env:
    """What `make` gives. It holds no state, and can be a static argument of `jax.jit`."""

    observation_spec: Spec
    action_spec: Spec
    autoreset: bool
    _description: str = field(repr=False)
    _state_bytes: int = field(repr=False)

    def reset(self, key: jax.Array, *, level: Any = None) -> tuple[State, TimeStep]:
        """Start an episode. `jax.random.key(s)` gives the episodes of Gymnasium's seed `s`."""
        words = jax.random.key_data(key)
        if words.ndim != 1:
            raise ValueError("reset takes one key; use jax.vmap for a batch")
        levels = [] if level is None else [_one_integer("level", level)]
        return _jitted_call(self, True, words[-2:], *levels)  # type: ignore[no-any-return]

    def step(self, state: State, action: Any) -> tuple[State, TimeStep]:
        """Turn as the action says, and move one cell. The old state stays valid."""
        fits = isinstance(state, State) and state.data.shape == (self._state_bytes,)
        if not fits or state.data.dtype != np.uint8:
            raise ValueError("step takes one state from this env's reset; use jax.vmap for a batch")
        return _jitted_call(self, False, state.data, _one_integer("action", action))  # type: ignore[no-any-return]

    def _call(self, is_reset: bool, *inputs: jax.Array) -> tuple[State, TimeStep]:
        outputs = jax.lax.platform_dependent(
            *inputs,
            cpu=partial(self._through_ffi, is_reset),
            default=partial(self._through_host, is_reset),
        )
        state, observation, last_observation, reward, discount, step_type, *infos, mask = outputs
        info, final_info = (dict(zip(_NUMBERS, numbers, strict=True)) for numbers in infos)
        next_obs = last_observation if self.autoreset else observation
        extras = {**info, "action_mask": mask, "next_obs": next_obs, "final_info": final_info}
        return State(state), TimeStep(step_type, reward, discount, observation, extras)

    def _outputs(self) -> list[jax.ShapeDtypeStruct]:
        """Those of the engine's call for one env, in its order."""
        shape, dtype = self.observation_spec.shape, self.observation_spec.dtype
        outputs: list[tuple[tuple[int, ...], Any]] = [
            ((self._state_bytes,), np.uint8),
            (shape, dtype),
            (shape if self.autoreset else (0,), dtype),
            ((), np.float32),
            ((), np.float32),
            ((), np.int8),
            ((len(_NUMBERS),), np.int32),
            ((len(_NUMBERS),), np.int32),
            ((self.action_spec.num_values,), np.bool_),
        ]
        return [jax.ShapeDtypeStruct(*output) for output in outputs]

    def _through_ffi(self, is_reset: bool, *inputs: jax.Array) -> Sequence[jax.Array]:
        call = jax.ffi.ffi_call(
            _TARGETS[is_reset],
            self._outputs(),
            vmap_method="broadcast_all",
            input_output_aliases={} if is_reset else {0: 0},
        )
        return list(call(*inputs, description=self._description))

    def _through_host(self, is_reset: bool, *inputs: jax.Array) -> Sequence[jax.Array]:
        def call(*given: Any) -> list[NDArray[Any]]:
            arrays = [np.array(array, order="C") for array in given]
            batch = arrays[0].shape[:-1]
            outputs = [np.empty(batch + like.shape, like.dtype) for like in self._outputs()]
            if not is_reset:
                outputs[0] = arrays.pop(0)
            native.call_stateless(
                self._description, is_reset, _as_bytes(arrays), _as_bytes(outputs)
            )
            return outputs

        return list(jax.pure_callback(call, self._outputs(), *inputs, vmap_method="broadcast_all"))


_jitted_call = jax.jit(Env._call, static_argnums=(0, 1))


def make(*, autoreset: bool = True, **settings: Unpack[Settings]) -> Env:
    """An env with the usual settings. An ended episode restarts in the same step if `autoreset`."""
    if unknown := settings.keys() - native.SETTINGS:
        raise TypeError(f"make() got {sorted(unknown)}, and the settings are {native.SETTINGS}")
    described = native.describe_stateless(engine_settings(settings), autoreset)
    description, state_bytes, actions, (low, high, shape, dtype) = described
    observation_spec = Spec(tuple(shape), np.dtype(dtype), low, high)
    action_spec = Spec((), np.dtype(np.int32), 0, actions - 1)
    return Env(observation_spec, action_spec, autoreset, description, state_bytes)


def _one_integer(name: str, value: Any) -> jax.Array:
    """As an int32. One that does not fit becomes -1, which the engine refuses."""
    if not isinstance(value, jax.Array):
        value = np.asarray(value)
    if not jnp.issubdtype(value.dtype, jnp.integer):
        raise TypeError(f"the {name} must be an integer, not {value.dtype}")
    if value.shape:
        raise ValueError(f"the {name} must be one integer; use jax.vmap for a batch")
    if isinstance(value, np.ndarray):
        if not 0 <= operator.index(value) < 2**31:
            raise ValueError(f"the {name} is out of range: {value}")
    elif value.dtype.itemsize > 4:
        value = jnp.where(value >> 31 == 0, value, -1)
    return jnp.asarray(value, jnp.int32)


def _as_bytes(arrays: Sequence[NDArray[Any]]) -> list[NDArray[np.uint8]]:
    return [array.reshape(-1).view(np.uint8) for array in arrays]
