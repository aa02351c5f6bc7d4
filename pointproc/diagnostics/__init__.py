"""The compensator on data: residuals, a model check with its envelope, and Nelson-Aalen."""

from pointproc.diagnostics.envelope import ModelCheck, check_model
from pointproc.diagnostics.hazard import nelson_aalen
from pointproc.diagnostics.residuals import TimeChange, time_change

__all__ = ["ModelCheck", "TimeChange", "check_model", "nelson_aalen", "time_change"]
