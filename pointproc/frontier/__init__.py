"""Frontier estimation."""
