"""The distributions of SciPy and SymPy, as laws."""
