"""What both the commands and the console do for an admin."""
