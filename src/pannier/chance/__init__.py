"""The test of chance: the only place that says what is significant."""
