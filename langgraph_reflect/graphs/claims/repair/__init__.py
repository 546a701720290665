"""CIMR on a record: its doubts go back to the model, and what that gives is checked again."""
