import sys

from tilec.importer.command import main

sys.exit(main())
