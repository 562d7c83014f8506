"""Network addresses, as `allow_hosts` names them."""

import fnmatch
from collections.abc import Iterable


def is_listed(patterns: Iterable[str], host: str, port: object) -> bool:
    """With no port, as in a lookup, a host is listed if it is with any."""
    forms = (host.lower(), f"{host}:{port}".lower(), f"[{host}]:{port}")
    for pattern in patterns:
        if host == pattern or any(fnmatch.fnmatchcase(form, pattern.lower().replace("[", "[[]")) for form in forms):
            return True
        if port is None and fnmatch.fnmatchcase(host.lower(), pattern.lower().rpartition(":")[0]):
            return True
    return False


def host_of(pattern: str) -> str:
    host, colon, _ = pattern.rpartition(":")
    return (host if colon and (":" not in host or host.endswith("]")) else pattern).strip("[]")


def shown_address(host: str, port: object) -> str:
    return host if not port else f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
