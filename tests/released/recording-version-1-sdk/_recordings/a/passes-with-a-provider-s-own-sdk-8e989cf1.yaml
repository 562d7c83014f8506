version: 1
test: passes with a provider's own SDK
outcome: passed
http_mocks:
  - method: POST
    url: http://127.0.0.1:*/chat/completions
    body: '{"model":"gpt-4o","messages":[{"role":"user","content":"Hello, at 2027-01-04 23:42:31.330483 for a7ae4960-6a2e-43f5-a501-7f5afcbe2f73"}]}'
    status: 200
    headers: {content-type: application/json}
    text: '{"id": "80f395608098405c95f453c51814b006", "model": "gpt-4o", "choices": [{"index": 0, "message": {"role": "assistant", "content": "You said Hello, at 2027-01-04 23:42:31.330483 for a7ae4960-6a2e-43f5-a501-7f5afcbe2f73"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}}'
    times: 1
