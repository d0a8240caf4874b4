"""Judging through OpenAI Batch files."""
