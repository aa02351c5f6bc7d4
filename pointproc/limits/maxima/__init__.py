"""The parts of a limit of maxima: its dependence, and its mean measure."""
