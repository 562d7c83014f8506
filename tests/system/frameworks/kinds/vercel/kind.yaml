kind: Vercel AI SDK
install: [npm, jiti@2, zod, ai, "@ai-sdk/openai", "@ai-sdk/mcp"]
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
