"""Who runs a branch, with progress, cancellation and the result limit."""
