from playfield.cli.main import main

raise SystemExit(main())
