"""What a value's own characters say about it."""

import re
from collections.abc import Iterator

# A key starts a word, but the n of a written-out line break is no part of that word.
_AFTER_AN_ESCAPE = r"(?<=\\[nrt])|(?<=%[0-9A-F]{2})"
_STARTS_A_WORD = rf"(?:(?<![A-Za-z0-9])|{_AFTER_AN_ESCAPE}|(?=[/-]))"
JWT_CLAIMS = rf"(?:(?<![\w-])|{_AFTER_AN_ESCAPE})eyJ[\w-]{{8,}}+\.[\w-]*+\."
_TAIL = r"(?=[\w-]{0,40}?[A-Z0-9])[\w-]{16,}+"
# Each pattern is tried only on a text that has one of its markers. Its group, if it has one, is the secret.
_SHAPES = {
    ("eyJ",): rf"{JWT_CLAIMS}[\w-]++(?:\.[\w-]++){{0,2}}",
    ("PRIVATE KEY",): r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:\s|\\+[nr])*+"
    r"(?=[\w+/\\]{10}|Proc-)((?:(?:[\w+/=:,]|\\+/|-(?!-))++(?:(?:\s|\\+[nr])++(?!-))?)++)",
    ("sk-", "xox", "xapp-", "glpat-", "pypi-AgE", "xai-", "pplx-", "tvly-", "GOCSPX-"): (
        rf"(?:sk|xox[abeprs]|xapp|glpat|pypi|xai|pplx|tvly|GOCSPX)-(?=[\w-]{{0,40}}?[A-Za-z0-9]{{12}}){_TAIL}"
    ),
    ("k_live_", "k_test_", "whsec_", "github_pat_", "lsv2_", "shpat_", "dop_v1_"): (
        rf"(?:[sr]k_live|[sr]k_test|whsec|github_pat|lsv2|shpat|dop_v1)_{_TAIL}"
    ),
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "hf_", "gsk_", "npm_"): r"(?:gh[pousr]|hf|gsk|npm)_[A-Za-z0-9]{20,}+",
    ("AKIA", "ASIA"): r"A[KS]IA[A-Z0-9]{16}(?![\w+=])",
    ("AIza", "ya29."): r"AIza[\w-]{30,}+(?![+/=])|ya29\.[\w.-]{20,}+",
    ("SG.",): r"SG\.[\w-]{16,64}+\.[\w-]{16,}+",
    # Webhooks whose address is all that a caller needs: Slack, Discord, Teams, Zapier, Telegram and the usual form.
    ("/services/T",): r"/services/(T[A-Z0-9]++/B[A-Z0-9]++/\w{8,}+)",
    (
        "hook",
    ): r"(?:/api/webhooks/(?=\d++/[\w-]{24})|/webhookb2/|/hooks/catch/|hooks\.slack\.com/(?:triggers|workflows)/)"
    r"([\w@/-]{8,}+)|/(?:webhook|hooks?)/((?=[\w-]{0,40}?\d)(?=[\w-]{0,40}?[A-Za-z])[\w-]{20,}+)",
    ("/bot",): r"/bot(\d{5,}+(?::|%3A)[\w-]{16,}+)",
    ("Bearer ",): r"Bearer (?![\w.-]*+\*)((?=[\w.~+/-]{0,40}?\d)[\w.~+/=-]{11,}[\w=])",
}
_BY_MARKER = {marker: pattern for markers, pattern in _SHAPES.items() for marker in markers}
_ANY_MARKER = re.compile("|".join(map(re.escape, _BY_MARKER)))
_STAND_IN = (
    r"(?i)\W*+|0|\*+\d+\*+|[$%]?[{<(\[][^\"]*[}>)\]]s?|\$(?-i:[A-Z_]+)|none|null|undefined|true|false|yes|no|str|string"
    r"|required|missing|invalid|incorrect|expired|hidden|example|password|secret|changeme|postgres|localhost"
    r"|sample [a-z ]+"
)
_REMARK = r"(?i)\b(is|be|must|not|the|your|too|required|invalid|incorrect|expired)\b"

redacted: set[str] = set()


def may_be_in(text: str) -> bool:
    return bool(redacted) or _ANY_MARKER.search(text) is not None


def known_spans(text: str) -> Iterator[tuple[int, int]]:
    for pattern in {_BY_MARKER[marker] for marker in _ANY_MARKER.findall(text)}:
        for found in re.finditer(f"{_STARTS_A_WORD}(?:{pattern})", text, re.ASCII):
            yield found.span(found.lastindex or 0)


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where the text has something that is a secret wherever it stands."""
    yield from known_spans(text)
    for pattern in tuple(redacted):
        yield from (found.span() for found in re.finditer(pattern, text) if found[0])


def is_words(value: str) -> bool:
    """Whether it is made of words and small numbers, like user-42, PROJ-1234, addToCart or a sentence."""
    word = r"[A-Z]{0,2}[a-z]{2,15}(?:[A-Z][a-z]{2,15}){0,5}\d{0,3}|[A-Za-z]\d{0,3}|[A-Z]{2,12}\d{0,3}|\d{1,6}"
    return all(re.fullmatch(word, part[0]) for part in re.finditer(r"[A-Za-z0-9]+", value))


def is_random(value: str) -> bool:
    """Whether it looks drawn by lot, and is no UUID, file name or path."""
    if not re.fullmatch(r"[\w+=-]+|[A-Za-z0-9+/]{32,}=*", value) or is_words(value):
        return False
    kinds = (r"\d", "[a-z]", "[A-Z]")
    return any(
        sum(bool(re.search(kind, run)) for kind in kinds) >= (2 if len(run) >= 16 else 3)
        for run in re.findall(r"[A-Za-z0-9]{10,}", value)
    )


def is_plain_word(value: str) -> bool:
    return re.fullmatch(r"[A-Z]?[a-z]{1,15}|[A-Z]{1,15}", value) is not None


def is_stand_in(value: str) -> bool:
    """Whether it is what is written in place of a secret: a mask, a template, a default or a made-up sample."""
    return re.fullmatch(_STAND_IN, value) is not None


def is_remark(value: str) -> bool:
    """Whether it says something about a secret, as a service does that refuses one."""
    return " " in value and re.search(_REMARK, value) is not None
