from breastcad.cli import main

raise SystemExit(main())
