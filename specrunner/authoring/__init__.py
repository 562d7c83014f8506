"""Commands that help to write specs: init, inspect, mutate and freeze."""
