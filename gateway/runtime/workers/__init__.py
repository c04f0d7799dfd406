"""Workers that take waiting work from the database, in one daemon or across a cluster."""
