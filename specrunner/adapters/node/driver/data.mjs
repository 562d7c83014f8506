// Turns what an agent holds into JSON for Python, and Python's messages into those of a framework.
import { library } from "./libraries.mjs";
import { test } from "./test.mjs";

const ROLES = { human: "user", ai: "assistant", developer: "system", function: "tool" };
const DEEPEST = 64;

export const isLangChainMessage = (value) => typeof value?._getType === "function" && "content" in value;
const isPlainMessage = (value) => typeof value?.role === "string" && ("content" in value || "tool_calls" in value);
export const isMessage = (value) => isLangChainMessage(value) || isPlainMessage(value);

export function toData(value, outer = []) {
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value === null || typeof value !== "object") return typeof value === "function" ? undefined : value;
  if (outer.includes(value) || outer.length > DEEPEST) return "...";
  if (isLangChainMessage(value)) {
    const { calls, ...fields } = partsOf(value)[0];
    return { ...fields, id: value.id, tool_calls: calls, tool_call_id: value.tool_call_id };
  }
  if (value instanceof Error) return String(value);
  const inner = (each) => toData(each, [...outer, value]);
  if (Array.isArray(value) || value instanceof Set) return Array.from(value, inner);
  if (typeof value.toJSON === "function" && !value.lc_namespace) return inner(value.toJSON());
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.filter(([key]) => !/^lc_/.test(key)).map(([key, each]) => [key, inner(each)]));
}

export const areBlocks = (value) => Array.isArray(value) && value.length > 0 && value.every((each) => each?.type);

export function textOf(content) {
  if (!Array.isArray(content))
    return typeof content === "string" ? content : (JSON.stringify(content ?? undefined) ?? "");
  const isSaid = (block) => typeof block.text === "string" && !/reasoning|thinking/.test(block.type);
  return content.map((block) => (typeof block === "string" ? block : isSaid(block) ? block.text : "")).join("");
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** One message of LangChain, the AI SDK, OpenAI or Anthropic. The last but one holds several results in one. */
function partsOf(message) {
  if (typeof message === "string") return [{ role: "user", content: message }];
  if (Array.isArray(message)) return [{ role: ROLES[message[0]] ?? message[0], content: textOf(message[1]) }];
  const kind = message.role ?? message._getType?.() ?? message.type ?? "assistant";
  const blocks = Array.isArray(message.content) ? message.content : [];
  const results = blocks.filter((block) => /^tool[-_]result$/.test(block?.type) && kind !== "assistant");
  if (results.length) {
    return results.map(({ toolName, output, content, is_error }) => ({
      role: "tool",
      name: toolName,
      content: textOf(
        output
          ? output.type?.endsWith("json")
            ? JSON.stringify(output.value)
            : (output.value ?? output.reason)
          : content,
      ),
      status: is_error || /error|denied/.test(output?.type) ? "error" : "success",
    }));
  }
  const asked = message.tool_calls
    ? [...message.tool_calls, ...(message.invalid_tool_calls ?? [])]
    : blocks.filter((block) => /^tool(-call|_use)$/.test(block?.type));
  const calls = asked.map((each) => ({
    name: each.name ?? each.toolName ?? each.function?.name ?? "",
    args: toData(each.args ?? each.input ?? parsed(each.function?.arguments)),
    id: each.id ?? each.toolCallId ?? "",
  }));
  const status = kind === "tool" ? (message.status ?? "success") : undefined;
  return [{ role: ROLES[kind] ?? kind, content: textOf(message.content), name: message.name, calls, status }];
}

export function toMessages(messages) {
  return messages.flatMap((message) => {
    const number = test.messages.push(message) - 1;
    return partsOf(message).map((part) => ({ $message: { ...part, id: message.id, number } }));
  });
}

/** A message that the agent made goes back as the same object. */
export function fromMessages(given, convert) {
  return [...new Set(given.map((each) => (each.number === undefined ? convert(each) : test.messages[each.number])))];
}

export function forLangChain({ calls = undefined, callId = undefined, ...message }) {
  const tool_calls = calls?.map((each) => ({ ...each, type: "tool_call" }));
  const plain = { ...message, ...(calls && { tool_calls }), ...(callId && { tool_call_id: callId }) };
  return library.coerceMessageLikeToMessage?.(plain) ?? plain;
}

export function forVercel({ role, content, name, calls, callId }) {
  if (callId) {
    const output = { type: "text", value: textOf(content) };
    return { role, content: [{ type: "tool-result", toolCallId: callId, toolName: name, output }] };
  }
  const asked = calls?.map(({ id, name, args }) => ({
    type: "tool-call",
    toolCallId: id,
    toolName: name,
    input: args,
  }));
  const text = content ? [{ type: "text", text: textOf(content) }] : [];
  const message = { role, content: asked ? [...text, ...asked] : content };
  // With these it is also a message of the SDK's chat interface, which a route converts first.
  return Object.defineProperties(message, {
    parts: { value: text },
    id: { value: `message-${test.messages.push(message)}` },
  });
}

export function forOpenAI({ calls, callId, ...message }) {
  const tool_calls = calls?.map(({ id, name, args }) => ({
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  return { ...message, ...(calls && { tool_calls }), ...(callId && { tool_call_id: callId }) };
}

/** Whatever an agent has returned, with its messages as messages. */
export function withMessages(output) {
  const areMessages = (value) => Array.isArray(value) && value.length > 0 && value.every(isMessage);
  if (isMessage(output) || areMessages(output)) return toMessages([output].flat());
  return areMessages(output?.messages)
    ? { ...toData({ ...output, messages: [] }), messages: toMessages(output.messages) }
    : toData(output);
}
