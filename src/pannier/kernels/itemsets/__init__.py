"""Frequent itemsets by Zaki's Eclat, and probabilistic ones after Bernecker et al."""
