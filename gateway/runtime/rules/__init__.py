"""The rules as a text that admins edit: its place in the file, its checks, its versions, and sharing it."""
