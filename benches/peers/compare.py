"""Measure dummy-snake beside the peers that are installed, and print the ratios.

Timings drift on shared hardware, so repeats are interleaved and only ratios from one run count.
"""

import argparse
import json
import math
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from benches.harness import RATE, READY, ROOT, ChildError, print_table, read_after
from benches.peers.rows import CORES, ROWS, Job


def interpreter(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise argparse.ArgumentTypeError(f"cannot run {name}")
    # Not resolved: following the link would leave its virtual environment.
    return os.path.abspath(path)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "rows",
        nargs="*",
        type=str.upper,
        metavar="ROW",
        help=f"any of {' '.join(ROWS)} (default: all)",
    )
    parser.add_argument("--seconds", type=float, default=0.5, help="a measurement (default: 0.5)")
    parser.add_argument("--repeats", type=int, default=3, help="of each job (default: 3)")
    parser.add_argument(
        "--peer-python",
        type=interpreter,
        action="append",
        default=[],
        metavar="PYTHON",
        help="another Python to look for peers in, for those whose pins conflict; may be repeated",
    )
    options = parser.parse_args()
    if unknown := [row for row in options.rows if row not in ROWS]:
        parser.error(f"no such row: {' '.join(unknown)}")
    if not 0 < options.seconds < math.inf or options.repeats < 1:
        parser.error("--seconds and --repeats must be positive")
    return options


def find_python(package: str, pythons: Sequence[str]) -> str | None:
    """The first Python that has `package`, found without importing it."""
    probe = f"import importlib.util as u, sys; sys.exit(u.find_spec({package!r}) is None)"
    for python in pythons:
        if subprocess.run([python, "-c", probe], cwd=ROOT, check=False).returncode == 0:
            return python
    return None


def measure(job: Job, python: str, seconds: float, scratch: str) -> float:
    """Run a job in fresh processes, so that no library's threads outlive its own turn."""
    command = [python, "-m", f"benches.peers.{job.module}", json.dumps(job.arguments)]
    with ExitStack() as stack:
        log = stack.enter_context(tempfile.TemporaryFile("w+"))
        children = [
            stack.enter_context(
                subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    text=True,
                    # Importing PufferLib leaves a link in the working directory.
                    cwd=scratch,
                    env={**os.environ, "PYTHONPATH": str(ROOT)},
                )
            )
            for _ in range(job.processes)
        ]
        try:
            for child in children:
                read_after(child, READY)
            for child in children:
                print(seconds, file=child.stdin, flush=True)
            return sum(float(read_after(child, RATE)) for child in children)
        except ChildError as error:
            log.seek(0)
            raise ChildError(f"{error}\n{log.read()}") from None


def typical_rates(pythons: Mapping[Job, str], seconds: float, repeats: int) -> dict[Job, float]:
    """The median of each of our jobs, and the best of each peer's. One that fails is left out.

    A peer's rate can halve from one process to the next, and its median would then flatter us.
    """
    samples: dict[Job, list[float]] = {job: [] for job in pythons}
    with tempfile.TemporaryDirectory() as scratch:
        for repeat in range(repeats):
            print(f"repeat {repeat + 1} of {repeats}", file=sys.stderr)
            for job in list(samples):
                try:
                    samples[job].append(measure(job, pythons[job], seconds, scratch))
                except ChildError as error:
                    print(f"{job.name} failed: {error}", file=sys.stderr)
                    del samples[job]
    ours = {row.ours for row in ROWS.values()}
    return {
        job: statistics.median(rates) if job in ours else max(rates)
        for job, rates in samples.items()
    }


def cpu_model() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def figure(rate: float | None) -> str:
    if rate is None:
        return "-"
    return f"{rate / 1e6:.2f} M" if rate >= 1e5 else f"{rate:,.0f}"


def row_cells(name: str, rates: Mapping[Job, float]) -> list[str]:
    row = ROWS[name]
    best = max(row.peers, key=lambda job: rates.get(job, 0))
    ours, theirs = rates.get(row.ours), rates.get(best)
    ratio = met = "-"
    if ours is not None and theirs:
        ratio, met = f"{ours / theirs:.2f}x", "yes" if ours >= row.target * theirs else "no"
    peer = best.name if theirs else "-"
    return [
        name,
        row.ours.name,
        figure(ours),
        peer,
        figure(theirs),
        ratio,
        f"{row.target:.3g}x",
        met,
    ]


def main() -> int:
    options = parse_options()
    names = list(dict.fromkeys(options.rows or ROWS))
    jobs = [job for name in names for job in (ROWS[name].ours, *ROWS[name].peers)]
    homes = {
        package: find_python(package, [sys.executable, *options.peer_python])
        for package in dict.fromkeys(job.package for job in jobs)
    }
    pythons = {job: python for job in jobs if (python := homes[job.package])}
    rates = typical_rates(pythons, options.seconds, options.repeats)

    print(f"{cpu_model()}, {CORES} cores")
    print(f"Real moves a second: {options.repeats} x {options.seconds:g} s, our median, their best")
    print_table(
        ["Row", "Work", "Ours", "Fastest peer", "Theirs", "Ratio", "Target", "Met"],
        [row_cells(name, rates) for name in names],
    )
    ours = {row.ours for row in ROWS.values()}
    if peers := [[job.name, figure(rate)] for job, rate in rates.items() if job not in ours]:
        print_table(["Peer", "Moves a second"], peers)
    if missing := [package for package, python in homes.items() if python is None]:
        print(f"\nNot installed: {', '.join(missing)}")
    return 0 if len(rates) == len(pythons) else 1


if __name__ == "__main__":
    sys.exit(main())
