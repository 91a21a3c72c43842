"""What chance would give, and which patterns lie too far from it."""
