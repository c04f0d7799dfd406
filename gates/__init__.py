"""A message in, a verdict out. No network and no SQL."""
