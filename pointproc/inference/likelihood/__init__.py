"""The machinery of fits by maximum likelihood: models, the search, and standard errors."""
