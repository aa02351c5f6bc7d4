"""Joint extremes on data."""
