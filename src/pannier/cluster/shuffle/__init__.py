"""Sending each branch to the worker that searches it, as in parallel FP-growth."""
