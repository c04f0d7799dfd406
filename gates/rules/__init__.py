"""The admin's ordered rules, with conditions in CEL."""
