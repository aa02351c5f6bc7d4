"""Plumbing that every layer uses: input checks, value semantics, results, replication, drawing."""
