"""Presidio recognizers, one file for each kind of value. All of them read the normalised view."""
