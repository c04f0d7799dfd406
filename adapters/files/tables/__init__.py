"""Spreadsheets and CSV files: finding their tables, typing columns, running queries, and writing the results."""
