"""The results of the Python API, which print well in a notebook and at a prompt."""
