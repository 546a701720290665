from langgraph_reflect.cli.main import main

raise SystemExit(main())
