"""A user's sample made ready for inference, and the choice of its points nearest to a centre."""
