"""The data, its thresholds and errors, and the shape of results."""
