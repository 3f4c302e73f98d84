"""An agent that needs only grpcio and the proto file. It heads for the nearest apple.

pip install grpcio grpcio-tools
python raw_grpc.py 127.0.0.1:50051
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import grpc

# grpcio-tools compiles the proto at run time, and looks for it on the import path. Loading it
# from its own folder keeps its module apart from the `dummy_snake` package, if that is installed.
sys.path.append(str(Path(__file__).resolve().parents[3] / "proto/dummy_snake/v1"))
modules: Any = grpc.protos_and_services("env.proto")
messages, services = modules

NUM_ENVS, SIZE, STEPS = 16, 8, 200
APPLE, FIRST_HEAD_CODE = 1, 7
MOVES = [(-1, 0), (0, 1), (1, 0), (0, -1)]  # The absolute actions: up, right, down, left.


def rows(array: Any) -> list[bytes]:
    """The bytes of each env in a packed array."""
    data, width = array.data, len(array.data) // array.shape[0]
    return [data[start : start + width] for start in range(0, len(data), width)]


def choose(grid: bytes, mask: bytes) -> int:
    row, column = divmod(next(i for i, code in enumerate(grid) if code >= FIRST_HEAD_CODE), SIZE)
    apples = [divmod(i, SIZE) for i, code in enumerate(grid) if code == APPLE]

    def distance(action: int) -> int:
        down, right = MOVES[action]
        return min((abs(row + down - r) + abs(column + right - c) for r, c in apples), default=0)

    return min((action for action, safe in enumerate(mask) if safe), key=distance)


def main(address: str) -> None:
    with grpc.insecure_channel(address) as channel:
        env = services.EnvServiceStub(channel)
        settings = messages.Settings(size=SIZE, actions=messages.ACTIONS_ABSOLUTE)
        pool_id = env.Create(messages.CreateRequest(settings=settings, num_envs=NUM_ENVS)).pool_id
        try:
            batch = env.Reset(messages.ResetRequest(pool_id=pool_id, seed=0)).batch
            endings: list[int] = []
            for _ in range(STEPS):
                actions = map(choose, rows(batch.observations), rows(batch.info.action_mask))
                batch = env.Step(messages.StepRequest(pool_id=pool_id, actions=actions)).batch
                numbers = (int.from_bytes(row, "little") for row in rows(batch.info.ending))
                endings.extend(ending for ending in numbers if ending)
        finally:
            env.Close(messages.CloseRequest(pool_id=pool_id))
    print(f"{len(endings)} episodes, {endings.count(messages.ENDING_CLEARED)} cleared")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Play a few episodes on a dummy-snake server.")
    parser.add_argument("address", nargs="?", default="127.0.0.1:50051")
    main(parser.parse_args().address)
