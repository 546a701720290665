"""The ways in which a chat model looks at a claim: as a capable, a small or a tuned one."""
