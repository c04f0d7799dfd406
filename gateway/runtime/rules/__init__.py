"""The rules, and the other sections that admins edit, as texts: their place in the file, checks, versions, sharing."""
