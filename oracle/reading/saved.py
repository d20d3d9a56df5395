"""Read a saved file, up to a size."""

from os import PathLike, fspath
from os.path import expanduser

import webencodings


def read_bytes(path: str | PathLike[str], megabytes: int) -> bytes:
    """Return the content of a file, or raise ValueError with the cause."""
    limit = megabytes * 10**6
    try:
        with open(expanduser(path), "rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise ValueError(f"cannot read {fspath(path)[:200]}: {error.strerror}") from None
    if len(content) > limit:
        raise ValueError(f"{path} is past the limit of {megabytes} MB: pass the values from Python")
    return content


def decoded(content: bytes) -> str:
    """Return text in UTF-8, or in UTF-16 with a byte order mark, with any line ending."""
    text: str = webencodings.decode(content, "utf-8")[0]
    return "\n".join(text.splitlines())


def read_text(path: str | PathLike[str], megabytes: int) -> str:
    """Return the text of a file."""
    return decoded(read_bytes(path, megabytes))
