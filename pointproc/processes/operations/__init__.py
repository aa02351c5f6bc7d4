"""Processes made from others: superposed, thinned, moved or integrated."""
