"""Delimited text, from bytes to cells to baskets or a table."""
