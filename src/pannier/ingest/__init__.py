"""Frames, arrays and lists in each layout, turned into a `Draft` and then into ranked rows."""
