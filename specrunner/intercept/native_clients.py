"""Stops the common clients that connect in native code, where the kernel cannot. gRPC obeys the proxy."""

import os
from typing import Any
from urllib.parse import urlsplit

from specrunner.intercept.sockets import check_address

_URL = 10002
_DEFAULT_PORTS = {"http": 80, "ws": 80}


def _check_postgres(parameters: dict[str, Any]) -> None:
    def given(key: str) -> list[str]:
        return str(parameters.get(key) or os.environ.get(f"PG{key.upper()}", "")).split(",")

    for index, host in enumerate(given("host") if any(given("host")) else given("hostaddr")):
        port = given("port")[index % len(given("port"))] or 5432
        if host and not host.startswith("/"):
            check_address(host, port)
        else:
            check_address(f"{host or '/tmp'}/.s.PGSQL.{port}", None)


def psycopg(original: Any, parameters: dict[str, Any]) -> Any:
    _check_postgres(parameters)
    return original(parameters)


def psycopg2(original: Any, dsn: str, /, *args: Any, **kwargs: Any) -> Any:
    _check_postgres(__import__("psycopg2").extensions.parse_dsn(dsn))
    return original(dsn, *args, **kwargs)


def curl_option(original: Any, curl: Any, option: Any, value: Any) -> Any:
    if option == _URL:
        url = urlsplit(os.fsdecode(value))
        check_address(url.hostname or "", url.port or _DEFAULT_PORTS.get(url.scheme, 443))
    return original(curl, option, value)


def uvloop_connection(
    original: Any, loop: Any, protocol: Any, host: Any = None, port: Any = None, **options: Any
) -> Any:
    if host:
        check_address(host, port)
    return original(loop, protocol, host, port, **options)


def uvloop_socket(original: Any, loop: Any, connection: Any, address: Any) -> Any:
    check_address(*(address[:2] if isinstance(address, tuple) else (address, None)))
    return original(loop, connection, address)
