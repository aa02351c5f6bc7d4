"""The Gaussian and Student copulas."""
