"""The errors that say why there is no number."""


class AccuracyError(ValueError):
    """A number cannot be computed to the promised relative accuracy."""


class InfiniteMass(ValueError):
    """An integral diverges."""


class NoDensity(ValueError):
    """A calculation needs a density, and the law has none."""


class NoCompensator(TypeError):
    """No formula is known for a process's compensator."""


class TooLarge(ValueError):
    """The work is past one of the stated limits on memory."""


class NoMass(ValueError):
    """The law puts no mass next to the centre."""


class NotRegularlyVarying(ValueError):
    """The mass next to the centre does not vary like a positive power."""


class VanishesRapidly(NotRegularlyVarying):
    """The mass next to the centre vanishes faster than every power."""


class RateUndecided(ValueError):
    """The rate could not be derived, or the numerical masses contradict it."""


class OutOfTime(RateUndecided):
    """A symbolic derivation passed its time limit."""


class NoFit(ValueError):
    """The points nearest to a centre, or beyond a threshold, are too few or too tied to fit."""
