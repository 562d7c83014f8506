import json

from openai import OpenAI
from travel_tools import PROMPT, Forecast, Member, book, get_weather

client = OpenAI()
CITY = {"type": "object", "properties": {"city": {"type": "string"}}}


class Price:
    name = "price"

    def run(self, city):
        return f"{city} costs 90"


def loop(messages, functions, schema=CITY):
    """It gives the answer in pieces."""
    tools = [{"type": "function", "function": {"name": name, "parameters": schema}} for name in functions]
    messages = [{"role": "system", "content": PROMPT}, *messages]
    while True:
        with client.chat.completions.stream(model="gpt-4o", messages=messages, tools=tools) as events:
            yield from (event.delta for event in events if event.type == "content.delta")
            reply = events.get_final_completion().choices[0].message
        if not reply.tool_calls:
            return
        messages.append(reply)
        for call in reply.tool_calls:
            result = functions[call.function.name](**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def stream(messages):
    return loop(messages, {"get_weather": get_weather, "book": book})


def travel(messages):
    return "".join(stream(messages))


SHAPES = {"weather": get_weather, Price.name: Price().run}


def shapes(messages):
    return "".join(loop(messages, SHAPES))


def forecast(messages):
    return client.chat.completions.parse(model="gpt-4o", messages=messages, response_format=Forecast)


def member(messages, context: Member):
    state = {"tier": "basic"}

    def upgrade():
        state["tier"] = "gold"
        return "done"

    def whoami():
        return context.user

    return {"answer": "".join(loop(messages, {"upgrade": upgrade, "whoami": whoami}, {"type": "object"})), **state}


def mcp(messages):
    """Its tool is no function of the user's."""
    schema = {"type": "object", "properties": {"item": {"type": "string"}}}
    return "".join(loop(messages, {"stock": "7 of {item}".format}, schema))
