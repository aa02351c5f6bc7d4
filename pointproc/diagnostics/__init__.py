"""The compensator on data: residuals, a model check with its envelope, and Nelson-Aalen."""

from pointproc.diagnostics.cumulative_hazard import nelson_aalen
from pointproc.diagnostics.envelope import ModelCheck, check_model
from pointproc.diagnostics.time_change_test import TimeChange, time_change

__all__ = ["ModelCheck", "TimeChange", "check_model", "nelson_aalen", "time_change"]
