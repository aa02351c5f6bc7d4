"""The geometry and the linear programmes behind the two hulls."""
