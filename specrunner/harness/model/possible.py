"""Tells when no model could give a reply to a request, because the provider holds it to the request's settings."""

from specrunner.harness.model.exchange import Reply, Request
from specrunner.phrasing import quoted
from specrunner.result import Finding


def why_impossible(reply: Reply, request: Request) -> Finding | None:
    settings, names = request.call.settings, [call.name for call in reply.tool_calls]
    forced, is_cut_short = request.forced, reply.finish or reply.refusal or reply.error
    # A provider's own tool, such as its search, is only named. Its run does not show among a reply's calls.
    options = [request.tools[forced]] if forced in request.tools else request.tools.values()
    if not (options and all(tool.parameters or tool.description for tool in options)):
        forced = None
    if forced and not (names or is_cut_short):
        return _impossible(f"the agent requires a call to {'a tool' if forced == 'any' else forced}, and this is text")
    if forced in request.tools and (other := next((name for name in names if name != forced), None)):
        return _impossible(f"the agent requires a call to {forced}, and this calls {other}")
    if names and settings.get("tool_choice") == "none":
        return _impossible("the agent allows no tool call, as its tool_choice is none")
    if len(names) > 1 and settings.get("parallel_tool_calls") is False:
        return _impossible(f"the agent allows one tool call at a time, and this has {len(names)}")
    if stop := next((each for each in settings.get("stop", ()) if each and each in reply.text), None):
        return _impossible(f"the agent tells the model to stop before {quoted(stop)}, and this text goes on")
    return None


def _impossible(why: str) -> Finding:
    hint = "Correct the response or the agent. If the model should get it wrong on purpose, add unchecked: true."
    return Finding(f"no model could give this response: {why}", hint=hint)
