"""The admins' console, at /admin."""
