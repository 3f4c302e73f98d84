"""Worlds play our episodes, keep the protocol's order, and give their memory back."""

import re
import time
from contextlib import ExitStack

import grpc
import gymnasium as gym
import numpy as np
import pytest
from dm_env_rpc.v1 import dm_env_rpc_pb2 as pb
from dm_env_rpc.v1.dm_env_adaptor import create_and_join_world, create_world, join_world
from dm_env_rpc.v1.error import DmEnvRpcError
from dm_env_rpc.v1.tensor_utils import pack_tensor
from google.protobuf.any_pb2 import Any
from grpc import StatusCode
from support import ENV_ID, LEFT, PATIENCE_SECS, ROOT, STRAIGHT, assert_same, serving
from worlds import connected, packed

ENV_PROTO = (ROOT / "proto/dummy_snake/v1/env.proto").read_text("utf-8")
OBSERVATIONS = [name.lower() for name in re.findall(r"OBSERVATION_(\w+) = [1-9]", ENV_PROTO)]
# One such world fits in a server of 8 MiB, and two do not.
LARGE = {"size": 1024}


@pytest.fixture
def connect(server):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(connected(server.address))


@pytest.fixture
def stream(connect):
    return connect()


@pytest.fixture
def twin(closed_later):
    return lambda **settings: closed_later(gym.make(ENV_ID, **settings))


def refused(code, message=None):
    return pytest.raises(DmEnvRpcError, match=message, check=lambda e: e.code == code.value[0])


def eventually(call):
    deadline = time.monotonic() + PATIENCE_SECS
    while True:
        try:
            return call()
        except DmEnvRpcError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def assert_shows(timestep, observation, info):
    expected = {name: np.asarray(value)[()] for name, value in info.items()}
    assert_same(timestep.observation, {"observation": observation, **expected})


@pytest.mark.parametrize(
    "settings",
    [
        *({"observation": observation} for observation in OBSERVATIONS),
        {"size": 4, "actions": "absolute", "respawn": True, "levels": (7, 3)},
        {"size": 3, "apples": [(1, 2), (2, 2)], "rewards": {"step": -0.25, "clear": 5}},
        {"board": "5\n2\n1 3\n4 2\n", "max_idle_steps": 4},
        {"apples": [], "observation": "window", "radius": 2, "max_episode_steps": 3},
        {"size": 1024, "max_episode_steps": 10},
    ],
    ids=repr,
)
@pytest.mark.parametrize("seed", [0, 2**64 - 1])
def test_the_adaptor_plays_the_episodes_of_our_own_env(stream, twin, settings, seed):
    world, _ = create_and_join_world(stream, {**settings, "seed": seed}, {})
    env, random = twin(**settings), np.random.default_rng(0)
    assert world.action_spec()["action"].num_values == env.action_space.n
    timestep = world.reset()
    for episode in range(4):
        assert timestep.first()
        assert_shows(timestep, *env.reset(seed=None if episode else seed))
        while not timestep.last():
            odds = timestep.observation["action_mask"] + 0.05
            action = random.choice(len(odds), p=odds / odds.sum())
            timestep = world.step({"action": action})
            observation, reward, terminated, truncated, info = env.step(action)
            assert_shows(timestep, observation, info)
            assert (timestep.reward, timestep.discount) == (reward, 0 if terminated else 1)
            assert timestep.last() == (terminated or truncated)
            for name, spec in world.observation_spec().items():
                spec.validate(timestep.observation[name])
        # The step after an ending ignores its action.
        timestep = world.reset() if episode % 2 else world.step({"action": LEFT})


@pytest.mark.parametrize(
    ("settings", "state"),
    [
        ({"size": 2, "apples": 0}, pb.TERMINATED),
        ({"apples": [(1, 3)]}, pb.TERMINATED),
        ({"size": 2, "apples": 0, "max_episode_steps": 2}, pb.TERMINATED),
        ({"apples": 0, "max_idle_steps": 2}, pb.INTERRUPTED),
        ({"max_episode_steps": 2}, pb.INTERRUPTED),
        ({"size": 2, "apples": 0, "actions": "absolute"}, pb.TERMINATED),
    ],
)
def test_steps_without_actions_go_straight_on_until_the_ending(stream, settings, state):
    create_and_join_world(stream, settings, {})
    states = [stream.send(pb.StepRequest()).state for _ in range(4)]
    assert states == [pb.RUNNING, pb.RUNNING, state, pb.RUNNING]


@pytest.mark.parametrize("options", [{}, {"level": 5}, {"apples": [(2, 3)]}])
def test_a_join_or_a_reset_picks_the_seed_and_one_board(stream, twin, options):
    world, name = create_and_join_world(stream, {}, {"seed": 3, **options})
    env, settings = twin(), packed(seed=3, **options)
    resets = (
        pb.ResetRequest(settings=settings),
        pb.ResetWorldRequest(world_name=name, settings=settings),
    )
    for request in resets * 2:
        assert_shows(world.reset(), *env.reset(seed=3, options=options))
        assert_shows(world.reset(), *env.reset())
        stream.send(request)


def test_worlds_without_a_seed_differ(connect):
    worlds = [create_and_join_world(connect(), {}, {}).env for _ in range(2)]
    assert len({world.reset().observation["level"] for world in worlds}) == 2


def test_a_reset_by_another_stream_interrupts_the_episode(connect, twin):
    world, name = create_and_join_world(connect(), {"apples": [(1, 2), (5, 5)]}, {})
    world.reset()
    before = world.step({"action": STRAIGHT})
    connect().send(pb.ResetWorldRequest(world_name=name, settings=packed(seed=9)))
    last = world.step({"action": LEFT})
    assert (before.reward, last.last(), last.reward, last.discount) == (1, True, 0, 1)
    assert_same(last.observation, before.observation)
    assert_shows(world.step({}), *twin(apples=[(1, 2), (5, 5)]).reset(seed=9))


def test_a_refused_request_changes_nothing(stream, twin):
    world, name = create_and_join_world(stream, {"seed": 1}, {})
    env = twin()
    assert_shows(world.reset(), *env.reset(seed=1))
    actions = [np.int32(3), np.int32(256), np.int32(-1), 1.0, np.int32([1])]
    for request in [
        *(pb.StepRequest(actions={1: pack_tensor(action)}) for action in actions),
        pb.StepRequest(requested_observations=[1, 9]),
        pb.ResetRequest(settings=packed(seed=2, level=-1)),
        pb.ResetWorldRequest(world_name=name, settings=packed(size=6)),
    ]:
        with refused(StatusCode.INVALID_ARGUMENT):
            stream.send(request)
    with refused(StatusCode.UNIMPLEMENTED):
        stream.send(Any())
    observation, *_, info = env.step(STRAIGHT)
    assert_shows(world.step({"action": STRAIGHT}), observation, info)
    assert_shows(world.reset(), *env.reset())


def integers(array, shape):
    return pb.Tensor(int64s={"array": array}, shape=shape)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": 1}, "size must be from 2 to 1024, not 1"),
        ({"size": 6.5}, "size: invalid type"),
        ({"sise": 6}, "unknown field `sise`"),
        ({"seed": -1}, "seed: invalid value"),
        ({"rewards": {"step": np.nan}}, "rewards.step: must be a finite number"),
        ({"rewards": 1, "rewards.step": 1}, "rewards.step: the part before the dot"),
        ({"size": pb.Tensor()}, "size: must hold numbers"),
        ({"size": integers([], [])}, "do not fit the shape"),
        ({"apples": integers([2, 2, 3], [-1, 2])}, "do not fit the shape"),
        ({"apples": integers([2, 3], [-1, -1])}, "do not fit the shape"),
        ({"apples": integers([2], [2**31 - 1, 2])}, "do not fit the shape"),
        ({"apples": [[[2, 2]]]}, "at most two axes"),
        ({"apples": np.ones((2**21, 2), np.uint8)}, "more elements than"),
    ],
)
def test_a_bad_setting_is_refused_by_name(stream, settings, message):
    with refused(StatusCode.INVALID_ARGUMENT, message):
        create_world(stream, settings)


@pytest.mark.parametrize(
    ("tensor", "cells"),
    [
        (integers([2, 3, 4, 5], [-1, 2]), [(2, 3), (4, 5)]),
        (integers([2, 3, 4, 5], [2, -1]), [(2, 3), (4, 5)]),
        (integers([3], [1, 2]), [(3, 3)]),
        (pack_tensor([(2, 3)], np.uint8), [(2, 3)]),
    ],
)
def test_a_setting_may_infer_an_axis_or_repeat_an_element(stream, twin, tensor, cells):
    world, _ = create_and_join_world(stream, {"apples": tensor, "seed": 0}, {})
    assert_shows(world.reset(), *twin(apples=cells).reset(seed=0))


def test_a_world_has_one_agent_until_that_leaves_or_vanishes(server, stream):
    with connected(server.address) as other:
        world, name = create_and_join_world(other, {}, {})
        for request in pb.JoinWorldRequest, pb.DestroyWorldRequest:
            with refused(StatusCode.FAILED_PRECONDITION, "has an agent"):
                stream.send(request(world_name=name))
        world.reset()
    world = eventually(lambda: join_world(stream, name, {}))
    assert world.step({"action": LEFT}).observation["time"] == 0
    world.close()
    with refused(StatusCode.FAILED_PRECONDITION, "JoinWorld first"):
        stream.send(pb.StepRequest())
    stream.send(pb.DestroyWorldRequest(world_name=name))
    with refused(StatusCode.NOT_FOUND):
        join_world(stream, name, {})


def test_worlds_and_pools_share_the_servers_memory():
    with serving("--memory-max-mib", "8") as server, connected(server.address) as stream:
        name = create_world(stream, LARGE)
        with refused(StatusCode.RESOURCE_EXHAUSTED, "--memory-max-mib"):
            create_world(stream, LARGE)
        with pytest.raises(MemoryError):
            gym.make_vec(ENV_ID, 5, address=server.address, **LARGE)
        stream.send(pb.DestroyWorldRequest(world_name=name))
        gym.make_vec(ENV_ID, 5, address=server.address, **LARGE).close()


def test_a_worlds_name_is_no_pool_id_and_its_use_as_one_renews_nothing():
    with (
        serving("--memory-max-mib", "8", "--lease-secs", "2") as server,
        connected(server.address) as stream,
        grpc.insecure_channel(server.address) as channel,
    ):
        name = create_world(stream, LARGE).encode()
        observe = channel.unary_unary("/dummy_snake.v1.EnvService/Observe")

        def observe_and_create():
            with pytest.raises(grpc.RpcError, match="names no pool"):
                observe(bytes([0x0A, len(name)]) + name)
            create_world(stream, LARGE)

        eventually(observe_and_create)


def test_the_world_of_a_frozen_agent_expires_and_one_in_use_stays():
    flags = "--memory-max-mib", "8", "--lease-secs", "2"
    with (
        serving(*flags) as server,
        connected(server.address) as busy,
        connected(server.address) as frozen,
    ):
        create_and_join_world(busy, {}, {})
        create_and_join_world(frozen, LARGE, {})
        eventually(lambda: (busy.send(pb.StepRequest()), create_world(busy, LARGE)))
        with refused(StatusCode.NOT_FOUND):
            frozen.send(pb.StepRequest())
        busy.send(pb.StepRequest())


def test_the_settings_of_an_agents_reset_leave_with_it(stream, twin):
    name = create_world(stream, {"seed": 5})
    stream.send(pb.JoinWorldRequest(world_name=name))
    stream.send(pb.ResetRequest(settings=packed(level=7, seed=9)))
    stream.send(pb.LeaveWorldRequest())
    assert_shows(join_world(stream, name, {}).reset(), *twin().reset(seed=5))
