"""The database, its tables, and the file store."""
