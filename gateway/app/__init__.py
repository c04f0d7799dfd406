"""Wiring and housekeeping: the only place where the parts meet."""
