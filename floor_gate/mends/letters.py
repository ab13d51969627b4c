"""The letters by which options are named, in any script."""

from __future__ import annotations

import re
import unicodedata

CAPITALS = ("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "АБВГДЕЖЗ", "ΑΒΓΔΕΖΗΘ")
UNCASED = ("甲乙丙丁戊", "アイウエオ", "가나다라마", "ㄱㄴㄷㄹㅁ", "أبجده", "אבגדה", "कखगघङ", "กขคงจ", "①②③④⑤⑥⑦⑧")
ALPHABETS = (*CAPITALS, *map(str.lower, CAPITALS), *UNCASED)
_CASED = r"A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0370-\u052f"
_UNSPACED = r"\u2460-\u2473\u3040-\u30ff\u3131-\u318e\u3400-\u9fff"
_TOKEN = re.compile(
    rf"[{_UNSPACED}]|[{_CASED}\d]+(?:['’][{_CASED}]+|[.,]\d+)*|(?:[^\W_{_CASED}{_UNSPACED}]|[\u0900-\u0963\u0e31-\u0e4e])+"
)
_WIDE = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFF01, 0xFF5F)}


def tokens_of(text: str) -> list[str]:
    """A text's words and numbers, cut so that a letter stands alone even in "A，B均可"."""
    return _TOKEN.findall(text if text.isascii() else text.translate(_WIDE))
