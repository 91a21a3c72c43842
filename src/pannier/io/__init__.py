"""Files in, and result files in and out."""
