"""Turns that another system's agent answers over A2A."""
