"""Streams and worlds of the dm_env_rpc protocol, through DeepMind's own client."""

from contextlib import contextmanager

import grpc
from dm_env_rpc.v1 import connection, tensor_utils


@contextmanager
def connected(address):
    with grpc.insecure_channel(address) as channel:
        yield connection.Connection(channel)


def packed(**settings):
    return {name: tensor_utils.pack_tensor(value) for name, value in settings.items()}
