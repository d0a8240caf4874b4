"""Review finished runs of coding agents."""

__version__ = "0.1.0"
