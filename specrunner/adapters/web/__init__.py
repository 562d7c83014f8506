"""An agent behind the team's own endpoints: an ASGI or WSGI app in this process, or a deployed one."""

from specrunner.adapters.features import Kind, all_but

# What is inside the app decides. A LangGraph graph there offers all of it.
KINDS = (Kind("Web app", all_but()),)
