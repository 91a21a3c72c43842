"""The report: one offline page with all three kinds of pattern."""
