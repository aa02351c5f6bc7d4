"""The posterior behind PoissonFrontier."""
