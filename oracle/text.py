"""Make other people's text safe to show on a terminal."""


def message_of(error: BaseException) -> str:
    """Return an exception's message and its last note, which may say where it was raised.

    The message is then cut short, so that a report, which cuts it too, keeps the note.
    """
    try:
        message = str(error)
    except Exception as second:  # Its class is the subject's code too.
        message = f"(its __str__ raises {type(second).__name__})"
    notes = getattr(error, "__notes__", None)
    return f"{printable(message, 150)} ({notes[-1]})".strip() if notes else message


def printable(text: str, limit: int | None = None) -> str:
    r"""Return `text` on one line with control characters spelled out, cut at `limit`.

    >>> print(printable("red\x1b[31m\nnext", limit=11))
    red\x1b[31m\nne...
    """
    if limit is not None and len(text) > limit:
        text = text[:limit] + "..."
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
