"""Whatever takes an address also takes the credentials, and never shows the token."""

import copy
import os
import pickle
import sys
import traceback
from contextlib import closing

import grpc
import gymnasium as gym
import pytest
import trustme
from distributed import Client, LocalCluster
from dm_env_rpc.v1 import connection, dm_env_adaptor
from gymnasium.envs.registration import EnvSpec
from support import ENV_ID, assert_same, rollout, serving

import dummy_snake

TOKEN = "k3y-of-the-t3sts"
GAME = "4 1 1 3 1 2 D"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("credentials"), trustme.CA()
    (folder / "token").write_text(TOKEN + "\n")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trustme.CA().cert_pem.write_to_path(folder / "other-ca.pem")
    issued = authority.issue_cert("127.0.0.1")
    issued.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    return folder


def guarded(folder, token_file="token", **where):
    tls = "--tls-cert", folder / "server.pem", "--tls-key", folder / "server.pem"
    return serving("--token-file", folder / token_file, *tls, **where)


@pytest.fixture(scope="module")
def tokenless(folder):
    with guarded(folder) as server:
        yield {"address": server.address, "tls_ca": str(folder / "ca.pem")}


@pytest.fixture
def access(tokenless):
    return {**tokenless, "token": dummy_snake.Token(TOKEN)}


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    monkeypatch.delenv("DUMMY_SNAKE_TOKEN", raising=False)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))


def first_safe_move(observations, info):
    return info["action_mask"].argmax(axis=1)


def single(**options):
    with gym.make(ENV_ID, **options) as env:
        return env.reset(seed=0), env.step(0)


def vector(**options):
    with closing(gym.make_vec(ENV_ID, 2, **options)) as envs:
        return rollout(envs)


def export(**options):
    if sys.version_info < (3, 11):
        pytest.skip("Minari needs Python 3.11")
    dataset = dummy_snake.minari.export("access-v0", "greedy", 3, seed=0, overwrite=True, **options)
    return [episode.actions for episode in dataset], dataset.spec.env_spec.to_json()


CALLS = {
    "env": single,
    "vector": vector,
    "subprocesses": lambda **options: vector(vectorization_mode="async", **options),
    "score": lambda **options: dummy_snake.score(GAME, **options),
    "score_many": lambda **options: list(dummy_snake.score_many(None, [GAME] * 3, **options)),
    "run": lambda **options: dummy_snake.run("greedy", 9, seed=0, **options),
    "policy": lambda **options: dummy_snake.run(first_safe_move, 9, seed=0, size=4, **options),
    "minari": export,
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_call_needs_the_token_and_the_authority(call, tokenless, access, folder, monkeypatch):
    with pytest.raises(PermissionError, match="needs a token"):
        call(**tokenless)
    with pytest.raises(PermissionError, match="not this server's"):
        call(**tokenless, token=dummy_snake.Token("wrong"))
    with pytest.raises(PermissionError, match=r"not trusted.*tls_ca"):
        call(**{**access, "tls_ca": folder / "other-ca.pem"})
    with pytest.raises(ConnectionError, match="tls_ca"):
        call(**{**access, "tls_ca": None})

    expected = call()
    monkeypatch.setenv("DUMMY_SNAKE_TOKEN", "overruled")
    assert_same(call(**access), expected)
    assert_same(call(**tokenless, token=folder / "token"), expected)
    monkeypatch.setenv("DUMMY_SNAKE_TOKEN", TOKEN)
    assert_same(call(**tokenless), expected)


@pytest.mark.filterwarnings("ignore:Port 8787")
def test_dask_workers_get_the_credentials(tokenless, access):
    workers = {"n_workers": 1, "threads_per_worker": 1, "processes": True}
    with (
        LocalCluster(host="127.0.0.1", dashboard_address=None, **workers) as cluster,
        Client(cluster) as client,
    ):
        for call in CALLS["run"], CALLS["policy"]:
            with pytest.raises(PermissionError, match="needs a token"):
                call(client=client, **tokenless)
            assert call(client=client, **access) == call()


def test_dm_env_rpc_needs_the_token(tokenless, folder):
    tls = grpc.ssl_channel_credentials((folder / "ca.pem").read_bytes())
    with grpc.secure_channel(tokenless["address"], tls) as channel:
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            dm_env_adaptor.create_world(connection.Connection(channel), {})
        stream = connection.Connection(channel, metadata=[("authorization", f"Bearer {TOKEN}")])
        assert dm_env_adaptor.create_and_join_world(stream, {}, {}).env.reset().first()


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_an_env_hides_the_token_and_its_copies_still_connect(make, access, closed_later):
    env = closed_later(make(ENV_ID, **access))
    expected = env.reset(seed=0)
    for twin in env, copy.deepcopy(env), pickle.loads(pickle.dumps(env)), make(env.spec):
        assert_same(closed_later(twin).reset(seed=0), expected)
        shown = f"{twin} {twin.spec} {twin.spec.to_json()} {vars(twin.unwrapped)}"
        assert access["address"] in shown
        assert TOKEN not in shown


def test_a_stored_spec_takes_the_token_from_the_environment(access, closed_later, monkeypatch):
    stored = EnvSpec.from_json(closed_later(gym.make(ENV_ID, **access)).spec.to_json())
    with pytest.raises(PermissionError, match="needs a token"):
        gym.make(stored)
    monkeypatch.setenv("DUMMY_SNAKE_TOKEN", TOKEN)
    closed_later(gym.make(stored)).reset()


def test_a_wrapped_token_is_hidden_in_gymnasiums_own_vector(tokenless, closed_later):
    token = dummy_snake.Token(TOKEN)
    envs = closed_later(gym.make_vec(ENV_ID, 2, "sync", token=token, **tokenless))
    assert TOKEN not in f"{envs.spec} {envs.spec.to_json()} {token}"


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_a_plain_string_is_refused_before_any_spec_can_show_it(mode, tokenless):
    for where in tokenless, {}:
        with pytest.raises(ValueError, match="token must be") as raised:
            gym.make_vec(ENV_ID, 2, mode, token=TOKEN, **where)
        assert TOKEN not in str(raised.value)


def test_the_paths_of_credentials_survive_the_spec(tokenless, folder, closed_later):
    files = {"token": folder / "token", "tls_ca": folder / "ca.pem"}
    spec = closed_later(gym.make(ENV_ID, **{**tokenless, **files})).spec
    assert str(folder / "ca.pem") in spec.to_json()
    closed_later(gym.make(spec)).reset()


def test_a_pickle_holds_no_token_that_came_from_a_file_or_the_environment(
    tokenless, folder, closed_later, monkeypatch
):
    monkeypatch.setenv("DUMMY_SNAKE_TOKEN", TOKEN)
    for token in None, folder / "token":
        pickled = pickle.dumps(closed_later(gym.make(ENV_ID, token=token, **tokenless)))
        assert TOKEN.encode() not in pickled
        closed_later(pickle.loads(pickled)).reset()


def test_a_copy_finds_its_files_from_another_folder(tokenless, folder, closed_later, monkeypatch):
    monkeypatch.chdir(folder)
    files = {"tls_ca": "ca.pem", "token": (folder / "token").relative_to(folder)}
    env = closed_later(gym.make(ENV_ID, address=tokenless["address"], **files))
    os.chdir(folder.parent)
    closed_later(copy.deepcopy(env)).reset()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"token": dummy_snake.Token("")}, "the token is empty"),
        ({"token": dummy_snake.Token(f"{TOKEN} {TOKEN}")}, "one word"),
        ({"token": TOKEN}, r"token must be dummy_snake\.Token"),
        ({"token": TOKEN, "frameskip": 1}, r"token must be dummy_snake\.Token"),
        ({"token": TOKEN.encode()}, r"token must be dummy_snake\.Token"),
        ({"tokn": TOKEN}, "tokn"),
        ({"tls_ca": True}, "tls_ca must be a string or a path"),
        ({"tls_ca": "absent.pem"}, r"absent\.pem: No such file"),
        ({"trusted_network": "false"}, "trusted_network must be True or False"),
        ({"recovery_secs": -1}, "recovery_secs must be from 0"),
        ({"recovery_secs": "long"}, "recovery_secs"),
        ({"respawn": "no"}, "respawn"),
    ],
    ids=str,
)
@pytest.mark.parametrize("name", ["env", "vector", "subprocesses", "score", "run"])
def test_a_bad_option_is_named_and_the_token_is_not(name, access, options, message):
    with pytest.raises((TypeError, ValueError), match=message) as raised:
        CALLS[name](**{**access, **options})
    assert TOKEN not in "".join(traceback.format_exception(raised.value))


def test_recovery_presents_the_credentials_again_and_stops_at_a_denial(folder, closed_later):
    (folder / "new-token").write_text("changed")
    local = closed_later(gym.make(ENV_ID))
    with guarded(folder) as first:
        credentials = {"token": dummy_snake.Token(TOKEN), "tls_ca": folder / "ca.pem"}
        env = closed_later(gym.make(ENV_ID, address=first.address, **credentials))
        assert_same(env.reset(seed=0), local.reset(seed=0))
    with guarded(folder, listen=first.address):
        assert_same(env.step(0), local.step(0))
    with (
        guarded(folder, "new-token", listen=first.address),
        pytest.raises(PermissionError, match="not this server's"),
    ):
        env.step(0)
