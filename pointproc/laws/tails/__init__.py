"""One end of a law on the line: its quantiles at any depth, and its domain of attraction."""
