"""The words that mark training and test data in a path, as Hugging Face `datasets` knows them."""

from __future__ import annotations

import posixpath
import re

SPLIT_OF_WORD = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "dev", "val"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
_WORD = re.compile(rf"(?<![a-z])({'|'.join(SPLIT_OF_WORD)})(?![a-z])")


def words_in(name: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(name.lower()))


def by_split(paths: list[str], folder: str) -> dict[str, list[str]]:
    """The files below a folder by split: from their folders' names, else from their own, else all are `train`."""
    for part in (posixpath.dirname, posixpath.basename):
        found: dict[str, list[str]] = {}
        for path in paths:
            words = words_in(part(path.removeprefix(folder)))
            for split in dict.fromkeys(SPLIT_OF_WORD[word] for word in words):
                found.setdefault(split, []).append(path)
        if found:
            return found
    return {"train": paths} if paths else {}
