"""What every kernel stands on: the compiler, vector instructions, working memory and output."""
