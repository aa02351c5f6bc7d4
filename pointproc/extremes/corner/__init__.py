"""The rows nearest to a corner of the ranks, and the probabilities of boxes there."""
