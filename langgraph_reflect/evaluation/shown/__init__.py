"""A checked record, arranged for a person: the terminal, the HTML page and the marked scan."""
