"""Hourly counts and latencies from access logs."""
