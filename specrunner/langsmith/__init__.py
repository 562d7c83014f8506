"""What the main process gets from LangSmith and sends to it. Only `pull` and `--langsmith` import this."""
