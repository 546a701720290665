"""Grounders find where a phrase is in a picture."""
