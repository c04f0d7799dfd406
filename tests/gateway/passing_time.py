from gateway.common import clock


def let_time_pass(monkeypatch, duration):
    """For approvals. Both clocks move on, since a step of the system's alone would count as a jump."""
    read = clock.read

    def later():
        reading = read()
        return clock.Reading(reading.time + duration, reading.monotonic + duration.total_seconds())

    monkeypatch.setattr(clock, "read", later)
