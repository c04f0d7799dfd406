"""Plain values that the store and the layers above it share."""
