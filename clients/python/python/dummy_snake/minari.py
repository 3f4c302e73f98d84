"""Episodes of a built-in agent or a policy, as a Minari dataset."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray
from typing_extensions import Unpack

from _dummy_snake import native

from .checks import AgentName, check_actions, check_seed
from .extras import needs_extra
from .interrupts import Interrupts
from .running.job import Job, Policy
from .settings import plain
from .target import Options, split
from .vector import Info

with needs_extra("minari"):
    # Minari imports these two only when it writes, and does not depend on them.
    import h5py  # noqa: F401
    import minari
    import PIL  # noqa: F401
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.dataset.minari_storage import MinariStorage
    from minari.namespace import create_namespace, list_local_namespaces
    from minari.storage import get_dataset_path

__all__ = ["export"]

Columns: TypeAlias = dict[str, NDArray[Any]]


def export(
    dataset_id: str,
    agent: AgentName | Policy,
    episodes: int = 1000,
    *,
    seed: int | None = None,
    overwrite: bool = False,
    address: str | None = None,
    threads: int | None = None,
    num_envs: int = 64,
    **options: Unpack[Options],
) -> minari.MinariDataset:
    """Save the episodes that `dummy_snake.run` plays as the local Minari dataset `dataset_id`.

    `agent` is the name of a built-in agent, or a function `policy(observations, info) -> actions`.
    `num_envs` episodes are played, and held in memory, at a time. The dataset appears only once it
    is whole, so an export that fails leaves what was there.
    """
    namespace = _namespace_of(dataset_id)
    (engine, target), episodes = split(address, options), plain(episodes)
    run = native.Run(engine, 0, episodes, check_seed(seed))
    job = Job(agent, engine, run.seed, "totals", target, plain(threads), plain(num_envs))
    folder: Path = get_dataset_path(dataset_id)
    if folder.exists() and not overwrite:
        raise FileExistsError(f"the dataset {folder} exists; pass overwrite=True to replace it")

    # Minari's listings skip hidden folders.
    with (
        Interrupts() as interrupts,
        TemporaryDirectory(prefix=".export-", dir=get_dataset_path()) as scratch,
    ):
        data = Path(scratch, "data")
        storage = MinariStorage.new(data, env_spec=_spec_of(engine), jpeg_encoding=False)
        storage.update_metadata(
            {
                "dataset_id": dataset_id,
                "minari_version": minari.__version__,
                "algorithm_name": _name_of(agent),
            }
        )
        with interrupts.allowed():
            for first in range(0, episodes, job.num_envs):
                batch = range(first, min(first + job.num_envs, episodes))
                starts = [run.start_of(episode) for episode in batch]
                envs = native.Pool(
                    engine, len(batch), "NextStep", job.target_of(batch), job.threads
                )
                storage.update_episodes(_play(job, envs, starts))

        if namespace is not None and namespace not in list_local_namespaces():
            create_namespace(namespace)
        folder.mkdir(exist_ok=overwrite)
        if (folder / "data").exists():
            (folder / "data").rename(Path(scratch, "replaced"))
        data.rename(folder / "data")
    return minari.load_dataset(dataset_id)


def _namespace_of(dataset_id: str) -> str | None:
    try:
        namespace: str | None = parse_dataset_id(dataset_id)[0]
    # Minari raises TypeError for an id without a version.
    except (TypeError, ValueError):
        raise ValueError(
            f"dataset_id must look like 'name-v0' or 'namespace/name-v0', not {dataset_id!r}"
        ) from None
    return namespace


def _name_of(agent: AgentName | Policy) -> str:
    return agent if isinstance(agent, str) else getattr(agent, "__name__", type(agent).__name__)


def _spec_of(settings: dict[str, Any]) -> EnvSpec:
    """It names no server and no file, so that it works wherever the dataset is copied."""
    kwargs = {key: value for key, value in settings.items() if value is not None}
    limit = kwargs.pop("max_episode_steps", None)
    return replace(gymnasium.spec("DummySnake-v0"), kwargs=kwargs, max_episode_steps=limit)


class _Table:
    """Rows that arrive a step at a time, and leave an env at a time."""

    def __init__(self) -> None:
        self._envs: list[NDArray[np.intp]] = []
        self._parts: dict[str, list[NDArray[Any]]] = {}

    def add(self, envs: NDArray[np.intp], /, **columns: NDArray[Any]) -> None:
        self._envs.append(envs)
        for key, column in columns.items():
            self._parts.setdefault(key, []).append(column[envs])

    def by_env(self) -> Iterator[Columns]:
        envs = np.concatenate(self._envs)
        columns = {key: np.concatenate(self._parts.pop(key)) for key in list(self._parts)}
        for rows in np.split(np.argsort(envs, kind="stable"), np.bincount(envs).cumsum()[:-1]):
            yield {key: column[rows] for key, column in columns.items()}


def _play(
    job: Job, envs: native.Pool, starts: list[tuple[int, int | None]]
) -> Iterator[EpisodeBuffer]:
    """One episode for each seed and level. An env that has ended plays on unrecorded."""
    resets = [{"index": i, "seed": seed, "level": level} for i, (seed, level) in enumerate(starts)]
    seen, moves = _Table(), _Table()
    playing = np.arange(len(starts))
    with closing(envs):
        observations, _, _, _, info = envs.reset({"starts": resets})
        seen.add(playing, observations=observations, **_without_masks(info))
        while len(playing):
            if callable(job.agent):
                actions = check_actions(job.agent(observations, info), len(starts))
            else:
                actions = np.zeros(len(starts), np.int64)
                actions[playing] = envs.agent_actions(job.agent, playing.tolist())
            observations, rewards, terminated, truncated, info = envs.step(actions)
            seen.add(playing, observations=observations, **_without_masks(info))
            moves.add(
                playing,
                actions=actions,
                rewards=rewards,
                terminations=terminated,
                truncations=truncated,
            )
            playing = playing[~(terminated | truncated)[playing]]

    for (seed, level), infos, steps in zip(starts, seen.by_env(), moves.by_env(), strict=True):
        yield EpisodeBuffer(
            seed=seed,
            options=None if level is None else {"level": level},
            observations=infos.pop("observations"),
            infos=infos,
            **steps,
        )


def _without_masks(info: Info) -> Columns:
    return {key: column for key, column in info.items() if not key.startswith("_")}
