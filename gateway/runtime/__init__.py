"""Services of a running daemon: live configuration, channel supervision, workers, telemetry and alerts."""
