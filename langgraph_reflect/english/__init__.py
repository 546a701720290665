"""The grammar that stands in for a capable model. English only."""
