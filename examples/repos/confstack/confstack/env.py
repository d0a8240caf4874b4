def from_env(defaults, environ, prefix="APP_"):
    """The settings that the environment overrides, each in the type of its default."""
    found = {}
    for key, default in defaults.items():
        text = environ.get(prefix + key.upper())
        if text is not None:
            found[key] = type(default)(text)
    return found
