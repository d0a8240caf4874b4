"""Statistics: numbers in, numbers out. Tasks are the independent units, and NaN in an array means unknown."""
