"""Tasks for language models, their grades, and reward functions for TRL."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, cast

from _dummy_snake import native

from .rows import is_missing
from .settings import Settings, engine_settings, plain

Kind: TypeAlias = Literal["plan", "predict", "play"]
Reply: TypeAlias = str | Mapping[str, Any] | Sequence[Any] | None
"""Text, a chat message or a list of them; for `play`, also a list of texts, one a turn."""

_FIELDS = ("kind", "level", "board", "shortest", "game", "settings", "max_turns")


class Grade(dict[str, Any]):
    """What a reply earns. It is a dict whose keys can also be read as attributes."""

    reward: float
    progress: float
    """The share of the apples that are eaten. For `predict`, it is the reward."""
    verdict: Literal["correct", "longer", "unfinished", "crashed", "wrong", "unreadable"]
    feedback: str
    """One sentence for the model. While `play` goes on, `grade["update"]` adds the board."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"a grade has no attribute {name!r}")
        return self[name]


def make(
    kind: Kind,
    levels: Iterable[int] = range(1000),
    *,
    max_turns: int | None = None,
    **settings: Any,
) -> list[dict[str, Any]]:
    """One task for each level, with the env's settings, such as `size` and `apples`.

    `levels` is a range or a list of levels. A tuple is `(start, count)`, as it is for an env.
    """
    if isinstance(levels, tuple):
        if len(levels) != 2 or levels[1] < 0:
            raise ValueError(f"a tuple of levels must be (start, count), not {levels!r}")
        levels = range(levels[0], levels[0] + levels[1])
    if not isinstance(levels, Iterable):
        raise TypeError(f"levels must be a range or a list, such as range(100), not {levels!r}")
    chosen = levels if isinstance(levels, range) else plain(list(levels))
    checked = engine_settings(cast(Settings, settings))
    return native.make_tasks(kind, chosen, checked, plain(max_turns))


def grade(task: Mapping[str, Any], reply: Reply) -> Grade:
    """Grade a reply to a task of `make`. Whatever a model says gets a verdict.

    For `play`, give all replies so far. The reward is then the sum over their turns.
    """
    if isinstance(task, str):
        raise TypeError("grade takes the whole task, and not only its prompt")
    fields = tuple(map(_stored, map(task.get, _FIELDS)))
    match reply:
        # The second is what TRL passes, and JSON would double its time.
        case str(text) | [{"role": "assistant", "content": str(text)}]:
            return Grade(native.grade(fields, text, False))
    text = _to_json(None if is_missing(reply) else reply)
    if "NaN" in text or "Infinity" in text:
        text = _to_json(json.loads(text, parse_constant=lambda _: None))
    return Grade(native.grade(fields, text, True))


def reward(completions: Sequence[Reply], **columns: Any) -> list[float]:
    """The reward of each completion, for `GRPOTrainer` on a dataset of tasks."""
    return [graded.reward for graded in _grades(completions, columns)]


def progress(completions: Sequence[Reply], **columns: Any) -> list[float]:
    """The share of the apples that each completion eats, which a weak model can learn from."""
    return [graded.progress for graded in _grades(completions, columns)]


def _grades(completions: Sequence[Reply], columns: Mapping[str, Any]) -> list[Grade]:
    if "kind" not in columns:
        raise ValueError("the tasks' columns are missing; set remove_unused_columns=False")
    names = [name for name in _FIELDS if name in columns]
    rows = zip(completions, *(columns[name] for name in names), strict=True)
    return [grade(dict(zip(names, task, strict=True)), reply) for reply, *task in rows]


def _stored(value: Any) -> Any:
    """A field as `make` gave it, whatever a data frame has made of it."""
    if value is None or type(value) is int:
        return value
    if isinstance(value, str):
        return value or None
    value = plain(value)
    if isinstance(value, dict):
        return json.dumps(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return None if is_missing(value) else value


def _jsonable(value: Any) -> Any:
    """The messages of API clients are objects."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if hasattr(value, "content"):
        return {name: getattr(value, name, None) for name in ("role", "type", "content")}
    converted = plain(value)
    return getattr(value, "__dict__", str(value)) if converted is value else converted


_to_json = json.JSONEncoder(default=_jsonable, check_circular=False).encode
