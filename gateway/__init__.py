"""Everything with state: the store, the lanes, the agent, the listener and the command line."""
