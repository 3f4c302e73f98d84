"""Measure dm_env_rpc's Python client against a Python server, with one env."""

import sys
from typing import Any

import grpc
import numpy as np
from dm_env_rpc.v1 import connection, tensor_utils
from dm_env_rpc.v1 import dm_env_rpc_pb2 as pb

from benches.harness import random_actions, report_rate, serving
from benches.peers import serve_dm_env_rpc as server


def main() -> None:
    with (
        serving(sys.executable, "-m", server.__name__) as address,
        grpc.insecure_channel(address) as channel,
        # The bare connection, since DmEnvAdaptor would only add work to each step.
        connection.Connection(channel) as link,
    ):
        world = link.send(pb.CreateWorldRequest()).world_name
        link.send(pb.JoinWorldRequest(world_name=world))
        running = False

        def step(action: Any) -> int:
            nonlocal running
            reply = link.send(
                pb.StepRequest(
                    actions={server.ACTION: tensor_utils.pack_tensor(action)},
                    requested_observations=(server.GRID, server.REWARD),
                )
            )
            for tensor in reply.observations.values():
                tensor_utils.unpack_tensor(tensor)
            # The step after a join or an ending is a reset, which is no move.
            moved, running = running, reply.state == pb.EnvironmentStateType.RUNNING
            return int(moved)

        report_rate(step, random_actions(dtype=np.int64))


if __name__ == "__main__":
    main()
