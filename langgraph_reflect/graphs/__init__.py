"""The methods, as LangGraph state graphs."""
