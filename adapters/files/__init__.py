"""Reads files into text and tables that the gates can screen, and makes the files that are sent back."""
