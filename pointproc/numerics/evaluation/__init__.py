"""Values of formulas with relative accuracy: in logarithms, in floats or in mpmath."""
