"""Laws of functions of the coordinates, and of some coordinates alone."""
