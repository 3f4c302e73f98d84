"""Time a step through each interface, on settings that were not tuned for, beside its floor.

The floor is the time that NumPy takes to fill the arrays that the step returns, and Python to make
its objects for single envs. A remote step adds the smallest step through the same client and, if
whole arrays travel, their way through a loopback socket.
"""

import argparse
import importlib.util
import socket
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benches.harness import COMMAND, print_table, serving
from benches.steps.cases import CHOICES, Case, play_of, sample, variations
from benches.steps.interfaces import INTERFACES, Interface

SECONDS = 0.15
SMALLEST = Case(envs=1, size=4, observation="grid")
FLOOR_SAMPLES = 5


def seconds_of(work: Callable[[], object], seconds: float) -> float:
    work()
    count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        work()
        count += 1
    return elapsed / count


def time_steps(interface: Interface, case: Case, address: str | None) -> tuple[float, float]:
    """The seconds of a step, and of writing what it returns."""
    play = play_of(case)
    with interface.open(case, address) as stepper:
        rounds: list[float] = []
        start = time.perf_counter()
        while len(rounds) < 3 or time.perf_counter() - start < SECONDS:
            if play.snapshots and stepper.restore:
                stepper.restore(play.snapshots)
            count, began = 0, time.perf_counter()
            for actions in play.actions:
                # Kept until the next one has come, as in any training loop.
                result = stepper.step(actions)
                count += 1
                if count % 4 == 0 and time.perf_counter() - began > SECONDS:
                    break
            rounds.append((time.perf_counter() - began) / count)
        floors = []
        for actions in play.actions[:FLOOR_SAMPLES]:
            result = stepper.step(actions)
            floors.append(writing_seconds(result, interface.sends_arrays))
    return statistics.median(rounds), statistics.median(floors)


def parts_of(value: Any) -> Iterator[Any]:
    """Every array and dict in a result."""
    if hasattr(value, "ByteSize"):
        yield np.empty(value.ByteSize(), np.uint8)
    if isinstance(value, dict | np.ndarray):
        yield value
    if isinstance(value, dict | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from parts_of(item)
    if isinstance(value, list):
        yield value


def writing_seconds(result: object, sent: bool) -> float:
    parts = list(parts_of(result))
    arrays = [part for part in parts if isinstance(part, np.ndarray)]
    buffers = [np.empty(array.nbytes, np.uint8) for array in arrays]
    # Gymnasium wants an array for each final observation, and Stable-Baselines3 a dict an env.
    finals = [
        item for array in arrays if array.dtype == object for item in array if item is not None
    ]
    stacked = np.array(finals)
    dicts = [item for part in parts if isinstance(part, list) for item in part]

    def write() -> object:
        for buffer in buffers:
            buffer.fill(0)
        return (list(stacked), [dict(item) for item in dicts]) if finals or dicts else None

    seconds = SECONDS / 4 / FLOOR_SAMPLES
    sending = sending_seconds(np.concatenate(buffers), seconds) if sent else 0
    return seconds_of(write, seconds) + sending


def sending_seconds(data: NDArray[np.uint8], seconds: float) -> float:
    if data.nbytes < 1 << 16:
        return 0
    with socket.create_server(("127.0.0.1", 0)) as listener:
        sender = socket.create_connection(listener.getsockname())
        receiver, _ = listener.accept()

    def read_all() -> None:
        buffer = bytearray(1 << 20)
        with receiver:
            while receiver.recv_into(buffer):
                pass

    threading.Thread(target=read_all).start()
    with sender:
        return seconds_of(lambda: sender.sendall(data.data), seconds)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "interfaces", nargs="*", help=f"any of {' '.join(INTERFACES)} (default: all)"
    )
    parser.add_argument("--sample", type=int, default=20, help="random cases (default: 20)")
    parser.add_argument("--seed", type=int, default=0, help="of the sample (default: 0)")
    parser.add_argument(
        "--case",
        action="append",
        metavar="NAME=VALUE,...",
        help="time only this, as in envs=16,observation=planes; may be repeated",
    )
    options = parser.parse_args()
    if unknown := set(options.interfaces) - set(INTERFACES):
        parser.error(f"no such interface: {' '.join(unknown)}")
    return options


def parse_case(text: str) -> Case:
    pairs = (pair.strip().split("=") for pair in text.split(",") if pair)
    return Case(**{name: type(CHOICES[name][0])(value) for name, value in pairs})


def main() -> None:
    options = parse_options()
    cases = variations() + sample(options.sample, options.seed)
    cases = [parse_case(text) for text in options.case] if options.case else cases
    for name in options.interfaces or INTERFACES:
        interface = INTERFACES[name]
        if importlib.util.find_spec(interface.package) is None:
            print(f"\n{name}: {interface.package} is not installed")
            continue
        with serving(COMMAND, "serve", "--listen", "127.0.0.1:0") as served:
            address = served if interface.remote else None
            round_trip = time_steps(interface, SMALLEST, address)[0] if address else 0
            timed = []
            for case in dict.fromkeys(replace(case, **dict(interface.fixed)) for case in cases):
                if case.autoreset in interface.autoresets:
                    seconds, writing = time_steps(interface, case, address)
                    timed.append((seconds / (writing + round_trip), seconds, str(case)))
        lines = [
            [case, f"{seconds * 1e6:,.1f}", f"{seconds / ratio * 1e6:,.1f}", f"{ratio:.1f}x"]
            for ratio, seconds, case in sorted(timed, reverse=True)
        ]
        print_table([name, "µs a step", "Floor", "Ratio"], lines)


if __name__ == "__main__":
    main()
