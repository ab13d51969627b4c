"""Options that are doubled, and texts that are only the names of files."""

from __future__ import annotations

import re

from floor_gate.base.remarks import Remark
from floor_gate.base.text import plural
from floor_gate.splits.split import Split

_MEDIA = "png|jpe?g|gif|webp|bmp|tiff?|svg|wav|mp3|flac|ogg|opus|m4a|mp4|avi|mov|mkv|webm"
_MEDIA_NAME = re.compile(
    rf"[^\n]{{1,300}}\.(?:{_MEDIA})(?:\?\S*)?|data:(?:image|audio|video)/.*", re.IGNORECASE | re.DOTALL
)
_OTHER_NAME = re.compile(r"\S{1,300}\.(?:txt|json|csv|pdf|html?|xml|np[yz]|pt|pkl)|(?:https?://|\.{0,2}/)\S+/\S+")
_GLANCE = 1000  # Texts.


def is_media_name(text: str) -> bool:
    """Whether it names a picture, sound or video. It must have few spaces, since a sentence may end with a name."""
    return text.count(" ") < 4 and _MEDIA_NAME.fullmatch(text.strip()) is not None


def is_file_name(text: str) -> bool:
    return is_media_name(text) or _OTHER_NAME.fullmatch(text.strip()) is not None


def oddity_remarks(split: Split) -> list[Remark]:
    remarks = []
    if split.layout.has_options and len(split.texts) > 2 * (int(split.groups[-1]) + 1):
        firsts: dict[int, int] = {}
        rows = split.rows.tolist()
        keys = map(hash, zip(rows, split.texts, split.labels.tolist(), strict=True))
        if doubled := list(dict.fromkeys(rows[at] for at, key in enumerate(keys) if firsts.setdefault(key, at) != at)):
            message = f"Found {plural(len(doubled), 'row')} with the same option twice. Replace one of the two."
            places = tuple(split.places[row] for row in doubled[:3])
            remarks.append(Remark(code="doubled_option", message=message, places=places))
    texts = split.texts[:: max(1, len(split.texts) // _GLANCE)]
    if 2 * sum(map(is_file_name, texts)) > len(texts):
        message = "Most texts are file names. Only those names were tested, and not what the files hold."
        remarks.append(Remark(code="file_names", message=message))
    return remarks
