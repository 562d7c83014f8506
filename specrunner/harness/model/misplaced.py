"""Tells when a call takes a response that was plainly meant for another, as after a call was added to the agent."""

import re

from specrunner.harness.model.exchange import Request
from specrunner.masking import mask
from specrunner.phrasing import as_json, flow_yaml
from specrunner.result import Finding
from specrunner.spec.responses import Response
from specrunner.transcript import ModelCall

_MOST_WORDS = 6


def meant_for_another(response: Response, request: Request) -> Finding | None:
    if response.unchecked or response.when:
        return None
    call, asks_for_data = request.call, request.json_schema is not None or bool(request.forced)
    if response.is_structured and not (asks_for_data or request.schema_tools or _asks_in_words(response, call)):
        what = "is structured, and the call that took it asks for text"
    elif response.tool_calls and not request.tools:
        what = f"calls {response.tool_calls[0].name}, and the call that took it offers no tool"
    else:
        return None
    pasted = flow_yaml({"when": _when_for(call), "structured" if asks_for_data else "text": "..."})
    hint = (
        "If the agent now makes this call first, answer it at the top of the file, for every test:\n"
        f"responses: [{pasted}]\n"
        "If the response is for this call, the agent no longer asks for it. To give it anyway, add unchecked: true."
    )
    where = f", in the node {'/'.join(call.nodes)}," if call.nodes else ""
    cause = f"this response seems meant for another call: it {what}. That call{where} was sent this"
    return Finding(cause, actual=as_json(call.prompt), hint=hint)


def _asks_in_words(response: Response, call: ModelCall) -> bool:
    """An agent may ask for JSON in its prompt, and parse the text itself."""
    data, prompt = response.structured, call.prompt.lower()
    names_every_key = isinstance(data, dict) and all(str(key).lower() in prompt for key in data)
    return names_every_key or re.search(r"json|yaml|[{\[]\s*[\"']", prompt) is not None


def _when_for(call: ModelCall) -> dict[str, object]:
    """The first words of a prompt are most often the agent's own, and the same in every test."""
    sentence = re.match(r"[^\n.?!:{}*]*[.?!:]?", mask(call.prompt).lstrip())
    words = re.match(rf"(\s*\S+){{0,{_MOST_WORDS}}}", sentence[0] if sentence else "")
    if words and words[0]:
        return {"prompt": {"contains": words[0]}}
    return {"node": call.nodes[-1]} if call.nodes else {"model": call.model}
