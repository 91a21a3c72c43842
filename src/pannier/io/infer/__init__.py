"""Deciding which layout a file has, or refusing to."""
