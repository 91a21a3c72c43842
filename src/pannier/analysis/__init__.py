"""What can be done with a result, or with data, after mining."""
