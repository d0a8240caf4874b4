"""Which symbol each line lies in. All but `client` runs in the parser process, and so imports no record types."""
