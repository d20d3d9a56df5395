"""Read a saved text file, up to a size."""

from os import PathLike, fspath
from os.path import expanduser

import webencodings


def read_text(path: str | PathLike[str], megabytes: int) -> str:
    """Return the text of a file in UTF-8, or in UTF-16 with a byte order mark."""
    limit = megabytes * 10**6
    try:
        with open(expanduser(path), "rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise ValueError(f"cannot read {fspath(path)[:200]}: {error.strerror}") from None
    if len(content) > limit:
        raise ValueError(f"{path} is past the limit of {megabytes} MB: pass the values from Python")
    text: str = webencodings.decode(content, "utf-8")[0]
    return "\n".join(text.splitlines())
