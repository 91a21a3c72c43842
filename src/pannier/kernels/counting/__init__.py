"""The vertical layout of the transactions, and counting on it."""
