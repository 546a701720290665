"""Items that are printed as blocks, in which a value's place is given by its label."""
