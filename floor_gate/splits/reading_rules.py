"""The switches by which methods differ in how they turn cells into items."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReadingRules:
    """One method's switches. Each is off by default, since a released method's items may never change."""

    normalises: bool = False  # Texts get LF line ends and NFC, and the spellings of a stratum are merged.
    spelt_chat: bool = False  # Chat messages count where a text spells them out, and beside plain texts.
    any_prefix: bool = False  # Prefixes such as "A.", "（B）" and "3:" come off options even with no space after them.
    spaced_keys: bool = False  # A key that matches an option but for outer spaces beats one that matches but for case.
    class_names: bool = False  # `ClassLabel` names always count, and not only where nothing else can be read.
    no_blank_formulas: bool = False  # A formula with no value is refused even where a blank cell is allowed.
    joins_questions: bool = False  # A guess may join several columns, such as a passage and a question.
