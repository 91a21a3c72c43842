"""Slow, obvious references, written from the definitions alone and sharing no code with pannier."""
