"""What processes with memory are made of: histories, delays, means and samplers."""
