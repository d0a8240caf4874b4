"""What a study shows: profiles, paired comparisons, audits and probes."""
