"""A minimal snake behind dm_env_rpc, which is a protocol and ships no snake of its own."""

import random
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any

import grpc
import numpy as np
from dm_env_rpc.v1 import dm_env_rpc_pb2 as pb
from dm_env_rpc.v1 import dm_env_rpc_pb2_grpc, tensor_utils

from benches.harness import LISTENING, SIZE

ACTION, GRID, REWARD = 1, 1, 2
EMPTY, APPLE, BODY, HEAD = range(4)
OFFSETS = ((-1, 0), (0, 1), (1, 0), (0, -1))


class Game:
    """One episode with absolute actions and an apple that comes back."""

    def __init__(self) -> None:
        self.grid = np.zeros((SIZE, SIZE), np.uint8)
        self.grid[0, 0] = HEAD
        self.snake = deque([(0, 0)])
        self.heading = 1
        self.reward = 0.0
        self.over = False
        self.place_apple()

    def place_apple(self) -> None:
        free = np.flatnonzero(self.grid == EMPTY)
        if free.size:
            self.grid.flat[free[random.randrange(free.size)]] = APPLE
        else:
            self.over = True

    def move(self, action: int) -> None:
        if action != (self.heading + 2) % 4:
            self.heading = action
        (row, column), (down, right) = self.snake[0], OFFSETS[self.heading]
        head = (row + down, column + right)
        if min(head) < 0 or max(head) >= SIZE or self.grid[head] >= BODY:
            self.reward, self.over = -1.0, True
            return
        self.reward = float(self.grid[head] == APPLE)
        self.grid[row, column], self.grid[head] = BODY, HEAD
        self.snake.appendleft(head)
        if self.reward:
            self.place_apple()
        else:
            self.grid[self.snake.pop()] = EMPTY


def process(requests: Iterator[Any], _context: object) -> Iterator[Any]:
    """Answer the three requests that the measurer sends."""
    game: Game | None = None
    for request in requests:
        reply = pb.EnvironmentResponse()
        kind = request.WhichOneof("payload")
        if kind == "step":
            if game is None or game.over:
                game = Game()
            else:
                game.move(int(tensor_utils.unpack_tensor(request.step.actions[ACTION])))
            states = pb.EnvironmentStateType
            reply.step.state = states.TERMINATED if game.over else states.RUNNING
            reply.step.observations[GRID].CopyFrom(tensor_utils.pack_tensor(game.grid))
            reply.step.observations[REWARD].CopyFrom(tensor_utils.pack_tensor(game.reward))
        else:
            getattr(reply, kind).SetInParent()
        yield reply


def main() -> None:
    random.seed(0)
    server = grpc.server(ThreadPoolExecutor(max_workers=1))
    service = SimpleNamespace(Process=process)
    dm_env_rpc_pb2_grpc.add_EnvironmentServicer_to_server(service, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(f"{LISTENING}127.0.0.1:{port}", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    main()
