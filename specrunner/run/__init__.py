"""From tests to results: worker processes, verdicts and gates."""
