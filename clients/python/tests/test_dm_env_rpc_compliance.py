"""DeepMind's own statements of the protocol: its descriptors and its compliance suite."""

import sys

import pytest
from dm_env_rpc.v1 import compliance, dm_env_adaptor
from dm_env_rpc.v1 import dm_env_rpc_pb2 as pb
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.rpc import status_pb2
from support import ROOT, output_of
from worlds import connected, packed


def contract(part):
    """A descriptor's content, without what only steers code generators or orders the file."""
    content = {}
    for field, value in part.ListFields():
        if field.name in ("options", "json_name"):
            continue
        if field.message_type is None:
            content[field.name] = value
        else:
            content[field.name] = sorted(map(contract, value), key=repr)
    return content


@pytest.mark.parametrize("module", [pb, status_pb2], ids=["dm_env_rpc", "status"])
def test_our_proto_file_has_the_names_numbers_and_types_of_the_original(module, tmp_path):
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'proto'}"]
    output_of(*protoc, f"-o{tmp_path / 'ours'}", module.DESCRIPTOR.name)
    [ours] = FileDescriptorSet.FromString((tmp_path / "ours").read_bytes()).file
    theirs = FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
    assert contract(ours)["message_type"]
    assert contract(ours) == contract(theirs)


class InWorld:
    """Gives each of the suite's tests a stream and a world of its own."""

    settings = {}  # noqa: RUF012
    connection = world_name = specs = None

    @pytest.fixture(autouse=True)
    def _world(self, server):
        with connected(server.address) as self.connection:
            self.world_name = dm_env_adaptor.create_world(self.connection, self.settings)
            yield

    def join(self):
        return self.connection.send(pb.JoinWorldRequest(world_name=self.world_name)).specs


class TestCreateDestroyWorld(InWorld, compliance.CreateDestroyWorld):
    required_world_settings = packed()
    invalid_world_settings = packed(size=1, observation="smell", seed=-1, colour="green")
    has_multiple_world_support = True


class TestJoinLeaveWorld(InWorld, compliance.JoinLeaveWorld):
    invalid_join_settings = packed(size=6, level=-1, seed="zero")


class TestReset(InWorld, compliance.Reset):
    join_world = InWorld.join


class TestResetWorld(InWorld, compliance.ResetWorld):
    pass


class TestStep(InWorld, compliance.Step):
    def setUp(self):
        super().setUp()
        self.specs = self.join()


class TestStepWithAbsoluteActionsAndAWindow(TestStep):
    settings = {"actions": "absolute", "observation": "window"}  # noqa: RUF012
