"""Which messages make a turn, running it, and ending it."""
