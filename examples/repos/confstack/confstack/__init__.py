"""Settings from defaults, files, the environment and the command line."""
