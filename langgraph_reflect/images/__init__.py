"""Loading, drawing on and storing pictures."""
