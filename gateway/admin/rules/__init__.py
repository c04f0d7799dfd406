"""Editing, previewing and undoing the rules."""
