"""What a sample says about its Poisson limit: pivots and likelihoods."""
