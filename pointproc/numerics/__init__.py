"""Evaluate and integrate formulas with relative accuracy, beyond the range of floats."""
