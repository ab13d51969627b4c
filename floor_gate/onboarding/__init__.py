"""`scan` and `init`: finding the data, guessing its columns, and setting up the gate."""
