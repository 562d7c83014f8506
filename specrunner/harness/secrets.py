"""Learns secrets from where the agent sends them."""

from specrunner.transcript import HttpRequest


def learn_from_request(request: HttpRequest) -> None:
    pass
