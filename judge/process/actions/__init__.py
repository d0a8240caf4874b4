"""What each step did: the files that it read and edited, and the checks that it ran."""
