"""What a judge model is asked about a run, and the checks that its reply must pass."""
