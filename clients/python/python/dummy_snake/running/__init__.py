"""Many episodes, with a built-in agent or a policy: here, on a server or on a Dask cluster."""

import os
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from typing_extensions import Unpack

from _dummy_snake import native

from ..checks import AgentName, check_seed
from ..interrupts import Interrupts
from ..settings import plain
from ..target import Options, split
from .cluster import play_on_cluster
from .job import Job, Keep, Policy, Records, default_num_envs
from .rows import RowsFile
from .summary import Statistics, Summary, summary_of

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["Policy", "Statistics", "Summary", "run"]


def run(
    agent: AgentName | Policy,
    episodes: int = 1000,
    *,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    with_moves: bool = False,
    client: "Client | None" = None,
    address: str | None = None,
    threads: int | None = None,
    num_envs: int | None = None,
    fixed_batch: bool = False,
    **options: Unpack[Options],
) -> Summary:
    """Play `episodes` episodes. Runs from different seeds are independent.

    `agent` is the name of a built-in agent, or a function `policy(observations, info) -> actions`
    that is shown up to `num_envs` envs at a time. Envs with no episode left are not shown, unless
    `fixed_batch` is set. `out` gets a row an episode, as .csv, .jsonl or .parquet, and `with_moves`
    adds what `replay` and `score_rows` need to it. `client` spreads the episodes over a Dask
    cluster, with the same results.

    After Ctrl-C or a failure the file is valid, and the exception has the `summary` of its rows.
    """
    (engine, target), episodes = split(address, options), plain(episodes)
    whole = native.Run(engine, 0, episodes, check_seed(seed))
    if with_moves and out is None:
        raise ValueError("with_moves needs out, the file that gets the rows")
    keep: Keep = "totals" if out is None else "moves" if with_moves else "records"
    num_envs = default_num_envs(whole) if num_envs is None else plain(num_envs)
    job = Job(agent, engine, whole.seed, keep, target, plain(threads), num_envs, plain(fixed_batch))
    rows, interrupts = None if out is None else RowsFile(out, overwrite, whole, keep), Interrupts()

    def sink(totals: dict[str, Any], records: Records) -> None:
        with interrupts.allowed(False):
            if rows is not None:
                rows.append(records)
            whole.add(totals)

    try:
        with interrupts, rows or nullcontext():
            if client is None:
                with interrupts.allowed():
                    job.play(0, episodes, sink)
            else:
                play_on_cluster(client, job, episodes, sink, interrupts)
        return summary_of(whole)
    except BaseException as error:
        vars(error).setdefault("summary", summary_of(whole))
        raise
