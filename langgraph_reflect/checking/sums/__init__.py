"""A record's sums as named equations, and the values to doubt when one fails."""
