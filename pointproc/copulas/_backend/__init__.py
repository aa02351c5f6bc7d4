"""Masses, draws and densities on the unit cube, with all their digits at either end."""
