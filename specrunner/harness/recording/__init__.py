"""Recording a live run, and replaying it."""
