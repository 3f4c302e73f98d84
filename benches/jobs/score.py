"""Time the scoring of one file of games through every interface, and how it grows with its input.

With --baseline, a program that reads the games from stdin and prints their scores runs beside it.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import dummy_snake
from benches.harness import COMMAND, print_table, serving


def command(*arguments: str, stdin: Path) -> bytes:
    with stdin.open("rb") as games:
        return subprocess.run(arguments, stdin=games, stdout=subprocess.PIPE, check=True).stdout


def median_seconds(jobs: Sequence[Callable[[], object]], repeats: int) -> list[float]:
    """Interleaved, so that drift hits every job alike."""
    samples: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeats):
        for job, times in zip(jobs, samples, strict=True):
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
    return [statistics.median(times) for times in samples]


def compare_interfaces(games: Path, baseline: str | None, repeats: int) -> None:
    text = games.read_text()
    with serving(COMMAND, "serve", "--listen", "127.0.0.1:0") as address:
        printers: dict[str, Callable[[], bytes]] = {
            "`score`": lambda: command(COMMAND, "score", stdin=games),
            "`score --server`": lambda: command(COMMAND, "score", "--server", address, stdin=games),
        }
        if baseline:
            printers["Baseline"] = lambda: command(baseline, stdin=games)
        callers: dict[str, Callable[[], dummy_snake.Scores]] = {
            "`score_many`": lambda: dummy_snake.score_many(None, text),
            "`score_many` over gRPC": lambda: dummy_snake.score_many(None, text, address=address),
        }
        answers = [list(map(int, job().split())) for job in printers.values()]
        answers += [job().seconds.tolist() for job in callers.values()]
        if any(answer != answers[0] for answer in answers):
            sys.exit("the scores differ")
        jobs: dict[str, Callable[[], object]] = {**printers, **callers}
        times = median_seconds(list(jobs.values()), repeats)
    lines = [
        [name, f"{seconds:.3f}", f"{seconds / times[0]:.2f}x"]
        for name, seconds in zip(jobs, times, strict=True)
    ]
    print_table([f"{len(answers[0]):,} games", "Seconds", "Against `score`"], lines)


def circling(turns: int) -> str:
    return f"2\n0\n{turns}\n" + "".join(f"{second} D\n" for second in range(1, turns + 1))


def compare_growth(repeats: int) -> None:
    def short_games(size: int, count: int) -> str:
        return f"{size}\n1\n1 2\n1\n2 L\n" * count

    pairs = {
        "2,000,000 games against 200,000": (short_games(12, 2_000_000), short_games(12, 200_000)),
        "10,000,000 turns against 1,000,000": (circling(10_000_000), circling(1_000_000)),
        "Short games, size 1,024 against 12": (short_games(1024, 10**6), short_games(12, 10**6)),
    }
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        first, second = Path(folder, "first"), Path(folder, "second")
        jobs = [
            lambda: command(COMMAND, "score", stdin=first),
            lambda: command(COMMAND, "score", stdin=second),
        ]
        for name, texts in pairs.items():
            first.write_text(texts[0])
            second.write_text(texts[1])
            large, small = median_seconds(jobs, repeats)
            lines.append([name, f"{large:.3f} against {small:.3f}", f"{large / small:.1f}x"])
    print_table(["Input", "Seconds", "Ratio"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path, help="a file of games in the judge's format")
    parser.add_argument("--baseline", metavar="PROGRAM")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    compare_interfaces(options.games, options.baseline, options.repeats)
    compare_growth(options.repeats)


if __name__ == "__main__":
    main()
