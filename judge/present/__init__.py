"""Decide what a result says: its rows, labels and footnotes. The terminal and the pages only lay it out."""
