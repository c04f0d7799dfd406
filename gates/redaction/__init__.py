"""Finds private values in text and puts placeholders in their place."""
