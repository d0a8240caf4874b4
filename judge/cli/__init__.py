"""The `judge` command: `commands/` takes the flags, and `render/` lays out the results."""
