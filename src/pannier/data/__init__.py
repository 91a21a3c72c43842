"""`Transactions`, and what can be done to them before mining."""
