"""Everything with state: the store, the workers, the agent, the listener and the command line."""
