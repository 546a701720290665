"""The claim graph, `auto`, and the parts that only it uses."""
