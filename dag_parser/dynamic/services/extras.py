"""A connection's extra, whose values are all text if it was given as a URI."""


def is_on(value: object) -> bool:
    return str(value).strip().lower() in ("true", "1", "yes", "on")
