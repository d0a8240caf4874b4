"""One module for each command, each with a Typer `app`. `cli/main.py` has the table of them."""
