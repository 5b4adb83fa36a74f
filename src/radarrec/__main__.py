import sys

from radarrec.cli.main import main

sys.exit(main())
