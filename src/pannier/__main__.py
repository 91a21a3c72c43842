"""`python -m pannier` is the command `pannier`."""

from pannier.cli import main

if __name__ == "__main__":
    main()
