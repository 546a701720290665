"""Amounts, dates, counts and text: reading them, and comparing them as what they are."""
