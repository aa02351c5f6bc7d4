"""One column's end: the Pareto fit beyond a threshold, and its pictures."""
