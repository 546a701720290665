"""Lining a record's lists up with the rows that are printed."""
