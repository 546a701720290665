"""Question files, batch runs, metrics and reports."""
