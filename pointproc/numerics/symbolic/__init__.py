"""Exact numbers, and what can be read off a formula's structure."""
