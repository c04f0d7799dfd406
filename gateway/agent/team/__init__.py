"""Several agents, and work that outlasts a turn: handoffs, subtasks and schedules."""
