"""What each mend evens out, by its name. Importing this loads no numerical library."""

KEYS = "keys"
SUBJECTS = {
    "leading_space": "white space at the start",
    "trailing_space": "white space at the end",
    "full_stop": "the final full stop",
    "first_letter": "the case of the first letter",
    KEYS: "the right answer's place in the list",
}
