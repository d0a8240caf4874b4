"""Find which symbol each line lies in.

All modules but `client` run in the parser process, and so import no record types.
"""
