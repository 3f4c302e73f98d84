"""Run one benchmark. Further arguments go to it."""

import argparse
import runpy
import subprocess
import sys

from benches.harness import ROOT

# The module of each, and what it measures.
BENCHMARKS = {
    "peers": ("peers.compare", "steps beside other environments"),
    "steps": ("steps.floors", "steps on other settings, through each interface"),
    "score": ("jobs.score", "scoring through each interface"),
    "agents": ("jobs.agents", "how well the built-in agents play"),
    "solver": ("jobs.solver", "how soon the solver proves a script shortest"),
    "grading": ("jobs.grading", "making and grading tasks for language models"),
    "baselines": ("jobs.baselines", "what replies that need no model earn on those tasks"),
    "openenv": ("server.openenv", "OpenEnv's steps beside its own server, and idle sessions"),
    "load": (None, "a server with many clients or heavy neighbours; it needs Cargo"),
    "recovery": ("server.recovery", "what recovery costs a remote env"),
    "watch": ("server.watch", "what the live page costs a trainer, and the server's memory"),
    "soak": ("server.soak", "whether a server gives everything back"),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches", description=__doc__)
    names = parser.add_subparsers(dest="name", required=True, metavar="BENCHMARK")
    for name, (_, measured) in BENCHMARKS.items():
        names.add_parser(name, help=measured)
    name, arguments = parser.parse_args(sys.argv[1:2]).name, sys.argv[2:]
    module = BENCHMARKS[name][0]
    if module is None:
        sys.exit(subprocess.call(["cargo", "bench", "--bench", name, "--", *arguments], cwd=ROOT))
    sys.argv = [f"{parser.prog} {name}", *arguments]
    runpy.run_module(f"benches.{module}", run_name="__main__")


if __name__ == "__main__":
    main()
