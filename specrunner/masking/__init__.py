"""Keeps secrets out of everything that is shown or stored. docs/secrets.md gives the rules."""

from specrunner.masking.data import is_in, learn_within, mask_within
from specrunner.masking.names import API_KEY_NAME
from specrunner.masking.store import MASK, add, adopt, known
from specrunner.masking.text import learn_basic_auth, mask
from specrunner.masking.variables import is_api_key, is_secret_variable, learn, redact

__all__ = [
    "API_KEY_NAME",
    "MASK",
    "PLACEHOLDER",
    "add",
    "adopt",
    "is_api_key",
    "is_in",
    "is_secret_variable",
    "known",
    "learn",
    "learn_basic_auth",
    "learn_within",
    "mask",
    "mask_within",
    "redact",
]

# What a scripted agent gets in place of a key.
PLACEHOLDER = "sk-specrunner-placeholder"
