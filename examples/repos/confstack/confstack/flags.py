def from_flags(defaults, flags):
    """The settings that `key=value` flags override, each in the type of its default."""
    found = {}
    for flag in flags:
        key, _, text = flag.partition("=")
        found[key] = type(defaults[key])(text)
    return found
