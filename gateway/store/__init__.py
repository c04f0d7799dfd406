"""The only SQL. One file for each group of tables; `database.Transaction` puts them together."""
