"""Short lists that need no threshold: each stands on the one test of chance."""
