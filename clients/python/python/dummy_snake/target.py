"""The keyword arguments that go with `address`, and how they reach the engine."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias, TypedDict

import numpy as np

from .secret import hidden
from .settings import Settings, engine_settings, plain

Target: TypeAlias = dict[str, Any] | None
"""A server and how to reach it, or `None` for this process. It is safe to print."""


class ClientOptions(TypedDict, total=False):
    """How to reach the server at `address`. `None` means the default."""

    token: str | os.PathLike[str] | None
    """The token, or a `Path` to its file. The default is the value of `DUMMY_SNAKE_TOKEN`."""
    tls_ca: str | os.PathLike[str] | None
    """Use TLS, and trust the PEM certificate in this file: the server's or its issuer's."""
    trusted_network: bool | None
    """Send the token to another machine without TLS."""
    recovery_secs: float | None
    """How long to keep trying after the server is lost. The default is 60."""


class Options(Settings, ClientOptions):
    """The keyword arguments of whatever plays episodes."""


def split(address: str | None, options: Options) -> tuple[dict[str, Any], Target]:
    """The settings for the engine, and the target."""
    settings: Any = dict(options)
    client = {key: settings.pop(key) for key in ClientOptions.__annotations__ if key in settings}
    return engine_settings(settings), target_of(address, client)


def target_of(address: str | None, options: Mapping[str, Any]) -> Target:
    allowed = list(ClientOptions.__annotations__)
    if unknown := [key for key in options if key not in allowed]:
        raise TypeError(f"unexpected keyword arguments {unknown}; an address takes {allowed}")
    token, tls_ca = options.get("token"), options.get("tls_ca")
    for name, value in ("token", token), ("tls_ca", tls_ca):
        if not isinstance(value, str | os.PathLike | None):
            raise TypeError(f"{name} must be a string or a path, not {type(value).__name__}")
    # "false" is true, and would send the token in clear.
    if not isinstance(trusted := options.get("trusted_network"), bool | np.bool_ | None):
        raise TypeError(f"trusted_network must be True or False, not {trusted!r}")
    if address is None:
        return None
    if not isinstance(address, str):
        raise TypeError(f'address must be a string such as "127.0.0.1:50051", not {address!r}')
    # The paths are absolute for the sake of a copy that connects from another folder.
    return {
        "address": address,
        "token": hidden(token) if isinstance(token, str) else None,
        "token_file": os.path.abspath(token) if isinstance(token, os.PathLike) else None,
        "tls_ca": None if tls_ca is None else os.path.abspath(tls_ca),
        "trusted_network": bool(trusted),
        "recovery_secs": plain(options.get("recovery_secs")),
    }
