import sys

from sengi.cli import main

sys.exit(main())
