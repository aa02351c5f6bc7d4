"""From a measure's density to integrals over boxes, one anchor at a time."""
