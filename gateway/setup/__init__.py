"""Getting started, finding what is wrong, and describing the configuration."""
