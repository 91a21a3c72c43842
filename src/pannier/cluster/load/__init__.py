"""Reading data on the workers, and ranking its items across them."""
