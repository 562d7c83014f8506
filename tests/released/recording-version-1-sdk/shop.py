import uuid
from datetime import datetime

import openai


def agent(text):
    messages = [{"role": "user", "content": f"{text}, at {datetime.now()} for {uuid.uuid4()}"}]
    return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=messages).choices[0].message.content
