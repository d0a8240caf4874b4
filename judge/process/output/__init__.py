"""What the output of a command says: a result, an error, or a name that does not exist."""
