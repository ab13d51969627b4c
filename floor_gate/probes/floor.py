"""FLOOR's own fourteen probes, in their published order."""

from floor_gate.probes.form import ALPHA_FIRST, ALPHA_LAST, CAPS, DIGITS, LENGTH, PUNCT, SHAPE, WORD_LEN
from floor_gate.probes.word_lists import FUNCTION, HEDGE, NEGATION
from floor_gate.probes.wording import CHAR_NGRAM, LEXICALITY, WORDS

IN_FAMILY = (LEXICALITY, WORDS, LENGTH, SHAPE, ALPHA_FIRST, ALPHA_LAST)  # These may choose rows.
HELD_OUT = (NEGATION, HEDGE, FUNCTION, PUNCT, DIGITS, CAPS, WORD_LEN, CHAR_NGRAM)
