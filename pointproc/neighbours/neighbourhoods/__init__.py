"""The ball around each query: its metric, its volume, and how flat the density is across it."""
