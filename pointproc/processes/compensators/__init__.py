"""Filtrations, hazards and the one compensator formula."""
