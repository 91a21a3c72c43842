"""Exact distributions: the Poisson binomial and Fisher's hypergeometric."""
