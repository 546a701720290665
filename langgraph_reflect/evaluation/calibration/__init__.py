"""Fitting the terminate decision, and bounding how often it breaks a right draft."""
