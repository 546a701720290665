"""A capable model splits prose itself, reads crops without the draft, and judges a mismatch."""
