"""The model that decides whether a text is what a rule's `about` describes."""
