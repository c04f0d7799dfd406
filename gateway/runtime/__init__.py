"""What a running daemon stands on: live configuration, channel supervision, workers, telemetry and alerts."""
