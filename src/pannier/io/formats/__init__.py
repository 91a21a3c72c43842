"""Files that say by themselves how they are laid out."""
