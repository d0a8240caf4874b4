"""The verdict cache: where answers are kept, and its upkeep."""
