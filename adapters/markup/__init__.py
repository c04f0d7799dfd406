"""Markdown is parsed once into a document, which each platform renders in its own dialect."""
