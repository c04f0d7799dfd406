"""Tools: what they are, who may use which, what may be sent to them, and how their calls are run."""
