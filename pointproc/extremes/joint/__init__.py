"""The machinery of a fitted joint tail: its margins, its copulas, and regions cut in strips."""
