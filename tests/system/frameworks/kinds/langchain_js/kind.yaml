kind: LangChain JS, LangGraph JS
install: [npm, jiti@2, zod, langchain, "@langchain/core", "@langchain/langgraph", "@langchain/openai", "@langchain/mcp-adapters"]
settings: {memory: server}
vars: {stock: shop_stock, approve: {decisions: [{type: approve}]}, reject: {decisions: [{type: reject}]}}
agents:
  travel: agent.ts:travel
  shapes: agent.ts:shapes
  strict: agent.ts:strict
  forecast: agent.ts:forecast
  delegator: agent.ts:delegator
  member: agent.ts:member
  approval: agent.ts:approval
  mcp: agent.ts:mcp
  wrapped: agent.ts:wrapped
