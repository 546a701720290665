"""The `langgraph-reflect` command."""
