from confstack.env import from_env
from confstack.flags import from_flags
from confstack.merge import merge


def load(defaults, file=None, environ=None, flags=()):
    settings = merge(defaults, file or {})
    settings = merge(settings, from_env(defaults, environ or {}))
    return merge(settings, from_flags(defaults, flags))
