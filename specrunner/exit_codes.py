"""What a command's exit code says."""

PASSED = 0
FAILED = 1
INVALID = 2
OWN_FAULT = 3
NO_TESTS = 5


def stopped_by(signal: int) -> int:
    return 128 + signal
