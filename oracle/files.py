"""Write a file so that an interrupted or failed write leaves the old one whole."""

from os.path import expanduser
from pathlib import Path
from tempfile import TemporaryDirectory


def write_whole(path: Path, content: bytes) -> None:
    """Replace `path` by `content` in one step, or raise ValueError with the cause."""
    path = Path(expanduser(path))
    try:
        with TemporaryDirectory(dir=path.parent, prefix=".mcoracle-") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(content)
            draft.replace(path)
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}") from None
