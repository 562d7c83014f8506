kind: Web app
settings:
  agent: {app: "agent.py:make", request: {path: /chat, json: {messages: $messages}}, answer: reply}
vars: {approve: {decisions: [{type: approve}]}, reject: {decisions: [{type: reject}]}}
agents:
  travel: {args: {role: travel}}
  stream: {args: {role: travel}, request: {path: /stream}}
  forecast: {args: {role: forecast}}
  member: {args: {role: member}}
  approval: {args: {role: approval}}
  mcp: {args: {role: mcp}}
