"""One place for each kind of event, through which all such events of a test pass."""
