from langgraph_reflect.cli.main import program

program()
