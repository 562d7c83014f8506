"""What an agent in Node does, as its driver forwards it. The driver is in adapters/node/driver."""
