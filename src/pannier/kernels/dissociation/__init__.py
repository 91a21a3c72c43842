"""Morzy's dissociation rules, found by a walk up to the negative border."""
