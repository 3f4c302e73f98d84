"""Sorts keyword arguments into settings and the way to a server, as the engine takes them."""

import os
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import Any, TypeAlias, TypedDict

from _dummy_snake import native

from .secret import Token, check_token
from .settings import Settings, engine_settings, plain

Target: TypeAlias = dict[str, Any] | None
"""A server and how to reach it, or `None` for this process. It is safe to print."""

MISPLACED = {
    "seed": "give it to reset(), or to seed() in Stable-Baselines3",
    "level": 'give levels=(start, count), or reset(options={"level": ...})',
    "num_envs": "gymnasium.make_vec takes it",
    "autoreset_mode": "gymnasium.make_vec takes it",
    "server": "give address",
}
"""Keywords that are easily taken for settings, and where they belong."""


class ClientOptions(TypedDict, total=False):
    """How to reach the server at `address`. `None` means the default."""

    token: Token | os.PathLike[str] | None
    """A `Token`, or a `Path` to its file. The default is the value of `DUMMY_SNAKE_TOKEN`."""
    tls_ca: str | os.PathLike[str] | None
    """Use TLS, and trust the PEM certificate in this file: the server's or its issuer's."""
    trusted_network: bool | None
    """Send the token to another machine without TLS."""
    recovery_secs: float | None
    """How long to keep trying after the server is lost. The default is 60."""


class Options(Settings, ClientOptions, total=False):
    """The keyword arguments of whatever plays episodes."""

    name: str | None
    """Labels the envs on the page of `serve --watch`."""


def split(address: str | None, options: Options) -> tuple[dict[str, Any], Target]:
    """The settings for the engine, and the target."""
    target = target_of(address, options, [*native.SETTINGS, "name"])
    if not isinstance(name := options.get("name"), str | None):
        raise TypeError(f"name must be a string, not {type(name).__name__}")
    if target and name:
        target["name"] = name
    settings: Any = {key: value for key, value in options.items() if key in native.SETTINGS}
    return engine_settings(settings), target


def target_of(
    address: str | None, options: Mapping[str, Any], others: Iterable[str] = ()
) -> Target:
    """`others` are the keywords that `options` may have beside those of `ClientOptions`."""
    # First, so that no other mistake can put it in a message.
    secret, tls_ca = check_token(options.get("token")), options.get("tls_ca")
    _check_keywords(options, [*others, *ClientOptions.__annotations__])
    if not isinstance(tls_ca, str | os.PathLike | None):
        raise TypeError(f"tls_ca must be a string or a path, not {type(tls_ca).__name__}")
    # "false" is true, and would send the token in clear.
    if not isinstance(trusted := plain(options.get("trusted_network")), bool | None):
        raise TypeError(f"trusted_network must be True or False, not {trusted!r}")
    if address is None:
        return None
    if not isinstance(address, str):
        raise TypeError(f'address must be a string such as "127.0.0.1:50051", not {address!r}')
    # The paths are absolute for the sake of a copy that connects from another folder.
    return {
        "address": address,
        "token": Token(secret) if isinstance(secret, str) else None,
        "token_file": os.path.abspath(secret) if isinstance(secret, os.PathLike) else None,
        "tls_ca": None if tls_ca is None else os.path.abspath(tls_ca),
        "trusted_network": bool(trusted),
        "recovery_secs": plain(options.get("recovery_secs")),
    }


def under_way(target: Target) -> Target:
    """The target for the later work of a job, which waits for a server that is down or full."""
    return target and {**target, "under_way": True}


def _check_keywords(given: Iterable[str], allowed: Collection[str]) -> None:
    unknown = [name for name in given if name not in allowed]
    # It may hold the token, which `gymnasium.make` would add to the message of a `TypeError`.
    for name in unknown:
        if "token" in name.lower() or get_close_matches(name, ["token"]):
            raise ValueError(f"got an unexpected keyword argument {name!r}; did you mean 'token'?")
    for name in unknown:
        close = get_close_matches(name, allowed, 1)
        guess = f"did you mean {close[0]!r}?" if close else f"the others are {', '.join(allowed)}"
        raise TypeError(
            f"got an unexpected keyword argument {name!r}; {MISPLACED.get(name, guess)}"
        )
