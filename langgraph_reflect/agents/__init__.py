"""Adding a check to an existing agent: as middleware, as a node, or as a tool."""
