"""The `judge` command. Each command is a module with a Typer `app`; `main` has the table of them."""
