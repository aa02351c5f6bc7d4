"""The engine that expands a formula at a point and reads off its leading term."""
