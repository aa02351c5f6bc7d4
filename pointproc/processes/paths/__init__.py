"""Single realisations, which are callable on sets."""
