"""The root exception. It lives in the lowest package so that every layer can raise it."""


class HissgearError(Exception):
    """A failure that the user can act on. The message names the cause and the remedy."""
