"""The configuration file: its model, how it is read, and where in it a mistake is."""
