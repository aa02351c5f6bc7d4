"""From a sample's own coordinates to local ones, by one monotone map for each axis."""
