"""The jobs of the applications. Their own modules here compare more cases."""
