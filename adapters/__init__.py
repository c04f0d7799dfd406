"""Platforms in and out. No policy and no SQL."""
