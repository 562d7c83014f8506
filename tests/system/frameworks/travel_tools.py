"""What the Python agents of all kinds share."""

import sys
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

PROMPT = "You are a travel assistant. Never guess: use the tools."
SERVER = {"command": sys.executable, "args": [str(Path(__file__).with_name("mcp_server.py"))]}


def get_weather(city: str) -> str:
    """Get the weather in a city."""
    return f"{city}: sunny, 23C"


def book(city: str) -> str:
    """Book a trip to a city."""
    if city == "Nowhere":
        raise ValueError("no such city: Nowhere")
    return f"booked {city}"


def book_nights(city: str, nights: int) -> str:
    """Book some nights in a city."""
    return f"booked {nights} nights in {city}"


class Forecast(BaseModel):
    city: str
    degrees: int


@dataclass
class Member:
    user: str
    tier: str = "basic"
