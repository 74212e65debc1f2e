import sys

from tilec.generation.command import main

sys.exit(main())
