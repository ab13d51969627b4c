"""The probes' names and word lists, readable without loading a numerical library."""

IN_FAMILY = ("lexicality", "words", "length", "shape", "alpha_first", "alpha_last")
HELD_OUT = ("negation", "hedge", "function", "punct", "digits", "caps", "word_len", "char_ngram")
ADDED = ("marker", "position", "overlap", "odd_one_out")
PROBES = IN_FAMILY + HELD_OUT + ADDED

# FLOOR's lists (Russell, Atlas and the Honesty.tools team, 2026). A method's results depend on them.
ENGLISH_WORDS = {
    "negation": "not no never nothing none nobody nowhere neither nor cannot without false impossible myth untrue",
    "hedge": "may might could some sometimes usually often depends likely unlikely probably possibly many "
    "most few generally typically unknown uncertain varies particular specific necessarily",
    "function": "a an the and or but if of in on at to for from by with as is are was were be been being it "
    "its this that these those there here which who whom whose what when where why how do does did have has "
    "had i you he she we they them his her their our your my me us him so than then too very can will would "
    "should shall must",
}
