"""An agent behind the team's own endpoints: an ASGI or WSGI app in this process, or a deployed one."""
