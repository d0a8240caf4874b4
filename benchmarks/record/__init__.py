"""Record real coding agents as they go through one scripted scenario."""
