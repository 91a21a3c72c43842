"""Each layout of data in memory, turned into a `Draft`."""
