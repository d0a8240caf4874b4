"""Which files are logs, which system and task each belongs to, and what lies beside it."""
