"""The default graph, which checks an answer claim by claim."""
