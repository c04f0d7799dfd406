"""Indexing and searching the team's documents, and fetching links."""
