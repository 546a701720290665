"""Fitting the decision on a claim, and bounding how often it breaks a right draft."""
