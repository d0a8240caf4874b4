"""Find which symbol each line lies in.

All modules but `client` may run in the parser process, and so import no record types.
"""
