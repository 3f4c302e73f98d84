"""`dummy_snake.run` and `agent_actions`, against envs that are stepped one move at a time."""

import dataclasses
import json

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from runs import outcome, read_rows, wanderer
from support import COMMAND, NO_SERVER, assert_same, output_of

import dummy_snake

AGENTS = ["random", "greedy", "cycle", "expert"]
# Powers of two, so that sums are exact in any order.
REWARDS = {"apple": 2, "crash": -8, "step": -0.125, "clear": 64}
SETTINGS = [
    {"size": 5, "rewards": REWARDS, "max_idle_steps": 9},
    {"size": 4, "rewards": REWARDS, "respawn": True, "actions": "absolute", "levels": (6, 4)},
]


def first_seed(seed):
    """That of a run's episode 0."""
    return outcome("random", 1, seed=seed, read=read_rows)[1][0]["seed"]


def played_row(env, act, episode, seed, levels):
    options = levels and {"level": levels[0] + episode % levels[1]}
    observation, info = env.reset(seed=seed + episode, options=options)
    total, ended = 0, False
    while not ended:
        observation, reward, terminated, truncated, info = env.step(act(observation, info))
        total, ended = total + reward, terminated or truncated
    return {
        "episode": episode,
        "seed": seed + episode,
        "level": info["level"],
        "steps": info["time"],
        "apples": info["length"] - 1,
        "ending": dummy_snake.Ending(info["ending"]).name.lower(),
        "reward": total,
    }


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("agent", AGENTS)
def test_a_row_is_the_episode_of_its_seed_with_the_agents_actions(make, address, agent, settings):
    _, rows = outcome(agent, 10, seed=3, address=address, read=read_rows, **settings)
    env, levels = make(**settings), settings.get("levels")
    assert rows == [
        played_row(env, lambda *_: env.agent_actions(agent), i, first_seed(3), levels)
        for i in range(10)
    ]


@pytest.mark.parametrize("actions", ["relative", "absolute"])
@pytest.mark.parametrize("agent", AGENTS)
def test_env_i_of_a_vector_that_follows_an_agent_plays_episode_i(make_vec, agent, actions):
    settings = {"size": 5, "respawn": True, "actions": actions}
    _, rows = outcome(agent, 9, seed=3, read=read_rows, **settings)
    envs, ends = make_vec(9, **settings), {}
    envs.reset(seed=100)
    envs.step(envs.agent_actions(agent))
    envs.reset(seed=rows[0]["seed"])
    while len(ends) < 9:
        *_, terminated, truncated, info = envs.step(envs.agent_actions(agent))
        for index in np.flatnonzero(terminated | truncated):
            ends.setdefault(index, (info["time"][index], info["length"][index] - 1))
    assert ends == {row["episode"]: (row["steps"], row["apples"]) for row in rows}


def test_agent_actions_moves_nothing_and_takes_indices(make_vec):
    envs = make_vec(8, size=4, levels=(0, 2**53))
    with pytest.raises(ResetNeeded):
        envs.agent_actions("greedy")
    before, _ = envs.reset(seed=0)
    actions = envs.agent_actions("greedy")
    assert actions.dtype == np.int64
    assert len(set(actions)) > 1
    assert_same(envs.agent_actions("greedy", [7, 0, 7, 2]), actions[[7, 0, 7, 2]])
    assert_same(envs.observe(), before)
    with pytest.raises(ValueError, match="expert"):
        envs.agent_actions("best")
    with pytest.raises(ValueError, match="indices"):
        envs.agent_actions("greedy", [8])


@pytest.mark.parametrize("levels", [None, (6, 4)])
def test_a_policys_row_is_the_episode_of_its_seed_at_any_batch_size(make, address, levels):
    settings = {"size": 4, "apples": 3, "rewards": REWARDS, "levels": levels}
    env = make(**settings)

    def act(observation, info):
        return wanderer(observation[None], {key: np.array([info[key]]) for key in info})[0]

    expected = [played_row(env, act, i, first_seed(3), levels) for i in range(30)]
    for num_envs in (1, 4, 256):
        options = {"address": address, "num_envs": num_envs, "read": read_rows}
        assert outcome(wanderer, 30, seed=3, **options, **settings)[1] == expected


def test_a_policy_sees_batches_of_up_to_num_envs():
    sizes = []

    def policy(observations, info):
        assert observations.shape[1:] == (3, 3)
        sizes.append(len(observations))
        return wanderer(observations, info)

    options = {"observation": "window", "radius": 1, "max_episode_steps": 2, "num_envs": 5}
    summary = dummy_snake.run(policy, 23, **options)
    assert sizes == [5] * 8 + [3] * 2
    assert (summary.endings["running"], summary.steps) == (23, 46)


def test_a_policy_is_shown_only_steps_that_count_and_can_keep_a_memory(address):
    def play(**options):
        times, sizes = np.zeros(16, int), []

        def policy(observations, info):
            times[info["env"]] = np.where(info["time"] == 0, 0, times[info["env"]] + 1)
            counts = info["ending"] == dummy_snake.Ending.RUNNING
            assert options or (counts.all() and (times[info["env"]] == info["time"]).all())
            sizes.append(len(observations))
            return wanderer(observations, info)

        return dummy_snake.run(policy, 50, seed=0, num_envs=16, address=address, **options), sizes

    (summary, sizes), (same, fixed_sizes) = play(), play(fixed_batch=True)
    assert sum(sizes) == summary.steps
    assert (same, fixed_sizes) == (summary, [16] * len(sizes))


@pytest.mark.parametrize(
    ("settings", "batch"), [({}, 4096), ({"size": 256, "observation": "planes"}, 51)]
)
def test_the_default_batch_is_large_unless_its_observations_are(settings, batch):
    def policy(observations, info):
        raise LookupError(len(observations))

    with pytest.raises(LookupError, match=f"^{batch}$"):
        dummy_snake.run(policy, 10_000, **settings)


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl"])
@pytest.mark.parametrize("agent", AGENTS)
def test_python_gives_what_the_command_gives(tmp_path, server, agent, name):
    command = COMMAND, "run", "--agent", agent, "--episodes", "90", "--seed", "7", "--size", "6"
    printed = json.loads(output_of(*command, "--format", "json", "--out", tmp_path / name))
    for way in ({"threads": 1}, {"threads": 2}, {"address": server.address}):
        summary, rows = outcome(agent, np.int64(90), seed=np.uint64(7), size=6, name=name, **way)
        fields = dataclasses.asdict(summary)
        assert {key: fields[key] for key in fields if not key.startswith("_")} == printed
        assert rows == (tmp_path / name).read_bytes()
    assert f"{summary}\n" == output_of(*command)


def test_a_policy_may_answer_with_a_misaligned_array():
    def unpacked(observations, info):
        return np.frombuffer(b"x" + wanderer(observations, info).tobytes(), np.int64, offset=1)

    assert outcome(unpacked, 9, seed=0, size=4) == outcome(wanderer, 9, seed=0, size=4)


def test_parquet_holds_the_rows_of_the_csv(monkeypatch):
    monkeypatch.setattr("dummy_snake.running.rows.ROW_GROUP_CSV_BYTES", 1 << 20)
    options = {"seed": 2**64 - 9, "rewards": {"step": -0.1}, "read": read_rows}
    expected = outcome("random", 40_000, **options)
    assert outcome("random", 40_000, name="rows.parquet", **options) == expected


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
def test_only_an_overwriting_run_that_starts_replaces_a_file(tmp_path, name):
    path = tmp_path / name
    path.write_text("mine")
    for agent, options, error in [
        ("random", {}, FileExistsError),
        ("random", {"overwrite": "no"}, TypeError),
        ("random", {"overwrite": True, "threads": 0}, ValueError),
        ("random", {"overwrite": True, "address": NO_SERVER}, ConnectionError),
        (lambda *_: 1 / 0, {"overwrite": True}, ZeroDivisionError),
    ]:
        with pytest.raises(error):
            dummy_snake.run(agent, 2, out=path, **options)
        assert path.read_text() == "mine"
    dummy_snake.run("random", 2, out=path, overwrite=True)
    assert len(read_rows(path)) == 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"agent": "best"}, "expert"),
        ({"agent": None}, "agent"),
        ({"agent": lambda observations, _: np.zeros(len(observations))}, "integers"),
        ({"agent": lambda *_: [0]}, "shape"),
        ({"agent": lambda observations, _: [3] * len(observations)}, "action"),
        ({"episodes": 0}, "episodes"),
        ({"episodes": 1e6}, "episodes"),
        ({"episodes": 2**70}, "episodes"),
        ({"seed": -1}, "seed"),
        ({"num_envs": 0}, "num_envs"),
        ({"num_envs": True}, "num_envs"),
        ({"size": 1}, "size"),
        ({"sise": 5}, "sise"),
        ({"client": "cluster"}, "distributed.Client"),
        ({"out": "rows.txt"}, ".parquet"),
        ({"out": "none/rows.csv"}, "no folder"),
    ],
)
def test_bad_input_is_named_and_makes_no_file(tmp_path, monkeypatch, options, words):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((ValueError, TypeError, FileNotFoundError), match=words):
        dummy_snake.run(**{"agent": "random", "out": "rows.csv", **options})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("fixed_batch", [False, True])
def test_a_policy_that_looks_across_its_batch_plays_alike_on_a_server(server, fixed_batch):
    def policy(observations, info):
        wanted, masks = int(observations.sum()) % 3, info["action_mask"]
        return np.where(masks[:, wanted], wanted, masks.argmax(axis=1))

    options = {"seed": 0, "size": 6, "num_envs": 8, "fixed_batch": fixed_batch}
    assert outcome(policy, 100, **options) == outcome(
        policy, 100, address=server.address, **options
    )
