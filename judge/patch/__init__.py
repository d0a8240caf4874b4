"""What a patch changes, and how that compares with the gold patch.

Nothing is imported here: the parser process imports this package too, and must stay small.
"""
