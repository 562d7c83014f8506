"""What the name of a variable, a header or a field says about its value."""

import enum
import functools
import re

# A scripted agent that asks for such a variable, and has none, is given a made-up one.
API_KEY_NAME = re.compile(
    r"(API_?KEY|ACCESS_KEY|SECRET_KEY|_TOKEN|_SECRET)$|_BEARER_TOKEN_"
    r"|(API|OPENAI|ANTHROPIC|CLAUDE|GEMINI|GOOGLE|GROQ|MISTRAL|COHERE|DEEPSEEK|OPENROUTER|TAVILY|LLM)_KEY",
    re.IGNORECASE,
)


class Secrecy(enum.IntEnum):
    """Which of the values under a name are secret."""

    NONE = 0
    IF_RANDOM = 1
    UNLESS_WORDS = 2
    ALWAYS = 3
    REDACTED = 4
    """The spec says so, and so numbers and plain words are secret too."""


# How a name ends, with _ before each of its words. The first that fits decides.
_ENDINGS = {
    r"(page|paging|pagination|next|prev|previous|continuation|cursor|sync|delta|resume|start|scroll|request|idempotency"
    r"|idempotence|forward|backward|_eos|_bos|_pad)_?token"
    r"|_(idempotency|public|primary|foreign|sort|partition|range|row|cache|object|s3|file|project|issue|start|next"
    r"|evaluated|lookup|dedup|websocket)_?key|_(function|method|type|thought|email)_signature": Secrecy.NONE,
    r"password|passwd|pass_?phrase|_pwd|secret|_secret_string"
    r"|(api|access|secret|private|signing|encryption|account|subscription|master|auth)_?keys?"
    r"|(api|access|refresh|_id|auth|session|security|bearer|private)_?token": Secrecy.ALWAYS,
    r"token|signature|credentials?|authorization|cookie|csrf|xsrf|_(jwt|bearer|sig|app_?id|auth|pass|pw|pat|passcode)"
    r"|sess(ion)?_?(id|key)|_(auth|authorization|device)_code|_(app|license)_?key"
    r"|_(access_key_id|assertion|code_verifier)": Secrecy.UNLESS_WORDS,
    r"_key|_session": Secrecy.IF_RANDOM,
}
_WORD = r"[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z]+[0-9]*|[0-9]+|[^\W_]+"
# Words that say which copy of a secret this is, as in STRIPE_KEY_LIVE.
_WHICH_COPY = (
    r"(_(live|test|prod|production|dev|staging|old|new|value|hash|pem|b64|base64|confirm|confirmation|v?\d*)|\d)$"
)
# Words that make a variable a setting about a secret, as in TOKEN_URL.
_ABOUT_A_SECRET = r"_(url|uri|endpoint|host|name|id|arn|file|path|dir|sock|type|header|prefix|model|version|ttl|limit)$"
_LONGEST = 80

redacted: set[str] = set()


def redact(name: str) -> None:
    if _letters(name) not in redacted:
        redacted.add(_letters(name))
        secrecy.cache_clear()


@functools.lru_cache(maxsize=4096)
def secrecy(name: str) -> Secrecy:
    # The last part is the field's own name in user[password], user.password and ns:password.
    if redacted and not redacted.isdisjoint(
        map(_letters, (name, re.split(r"[\[.:]|%5B", name.removesuffix("%5D"))[-1]))
    ):
        return Secrecy.REDACTED
    words = _words(name)
    while (shorter := re.sub(_WHICH_COPY, "", words)) != words:
        words = shorter
    return next((kind for ending, kind in _ENDINGS.items() if re.search(f"(?:{ending})$", words)), Secrecy.NONE)


def secrecy_of_variable(name: str) -> Secrecy:
    """Variables are named more freely than fields, as in OPENAI_API_KEY_ALICE, and a KEY there is seldom an id."""
    if name in ("PWD", "DESKTOP_SESSION"):
        return Secrecy.NONE
    if own := secrecy(name):
        return max(own, Secrecy.ALWAYS)
    parts = name.split("_")
    is_inside = any(secrecy("_".join(parts[:count])) for count in range(1, len(parts)))
    return Secrecy.UNLESS_WORDS if is_inside and not re.search(_ABOUT_A_SECRET, _words(name)) else Secrecy.NONE


def _words(name: str) -> str:
    return "".join(f"_{word.lower()}" for word in re.findall(_WORD, re.sub("%5[BD]", "_", name[-_LONGEST:])))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
