"""The results of a run."""

from dataclasses import dataclass, field

from _dummy_snake import native


@dataclass(frozen=True)
class Statistics:
    """A number over the episodes. `p5` is the least value that 5% of them do not exceed."""

    mean: float
    ci95: float | None
    """Half the width of the mean's 95% confidence interval. It needs two episodes, and is
    `None` if the run played its levels more than once."""
    min: int
    p5: int
    p25: int
    p50: int
    p75: int
    p95: int
    p99: int
    max: int


@dataclass(frozen=True)
class Summary:
    """What `dummy-snake run` prints. If no episode finished, the means and spreads are `None`."""

    seed: int
    episodes: int
    steps: int
    """Of all episodes together."""
    cleared: int
    mean_steps: float
    mean_apples: float
    mean_reward: float
    endings: dict[str, int]
    """`running` counts the episodes that `max_episode_steps` cut short."""
    episode_steps: Statistics
    episode_apples: Statistics
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text.rstrip()


def summary_of(run: native.Run) -> Summary:
    fields, text = run.summary()
    for name in ("episode_steps", "episode_apples"):
        fields[name] = fields[name] and Statistics(**fields[name])
    return Summary(**fields, _text=text)
