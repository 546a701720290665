"""How each kind of model decides to retrieve, judges a passage, and answers from it."""
