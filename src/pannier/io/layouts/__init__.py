"""Read a table in each layout, and check what inference chose against the data."""
