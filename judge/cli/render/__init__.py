"""Lay out for the terminal what `present/` has worded."""
