"""Books flights through an airline's HTTP service. A person must approve each payment."""

import json
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ToolCallLimitMiddleware
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

AIRLINE = "https://airline.example"
bookings = {}


def ask_airline(path, body=None):
    request = Request(AIRLINE + path, body and json.dumps(body).encode(), {"Content-Type": "application/json"})
    with urlopen(request, timeout=10) as response:
        return json.load(response)


@tool
def search_flights(to: str, date: str) -> str:
    """Flights to an airport on a date."""
    try:
        flights = ask_airline("/flights?" + urlencode({"to": to, "date": date}))
    except OSError:
        return "The airline is not answering. Try again later."
    return "; ".join(f"{flight['id']} for {flight['price']:,} won" for flight in flights) or "No flights."


@tool
def select_flight(flight: str) -> str:
    """Hold a seat, which starts a booking."""
    booking = f"B{len(bookings) + 1}"
    bookings[booking] = {"flight": flight}
    return f"Booking {booking} holds a seat on {flight}."


@tool
def add_passenger(booking: str, passport: str) -> str:
    """Say who travels."""
    bookings[booking]["passport"] = passport
    return f"Passenger added to {booking}."


@tool
def pay(booking: str) -> str:
    """Charge the customer's card for a booking."""
    details = bookings[booking]
    if "receipt" in details:
        return f"{booking} is already paid."
    details["receipt"] = ask_airline("/payments", details)["receipt"]
    return f"Paid, receipt {details['receipt']}."


@tool
def send_confirmation(booking: str) -> str:
    """Send the itinerary of a paid booking."""
    details = bookings[booking]
    return f"Itinerary for {details['flight']} sent." if "receipt" in details else f"{booking} is not paid yet."


agent = create_agent(
    ChatOpenAI(model="gpt-4o"),
    [search_flights, select_flight, add_passenger, pay, send_confirmation],
    system_prompt="You book flights. State the price before you take payment.",
    middleware=[
        HumanInTheLoopMiddleware({"pay": True}),
        ToolCallLimitMiddleware(tool_name="search_flights", run_limit=2, exit_behavior="end"),
    ],
)
