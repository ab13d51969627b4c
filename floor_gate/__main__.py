import sys

from floor_gate.cli.main import main

sys.exit(main())
