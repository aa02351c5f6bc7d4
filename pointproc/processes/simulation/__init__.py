"""Draw only what a set of processes needs, once for all of them."""
