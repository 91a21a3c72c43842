"""Tasks, their memory and their cancellation, and how values travel."""
