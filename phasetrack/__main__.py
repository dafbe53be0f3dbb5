"""`python -m phasetrack`, the same as the `phasetrack` command."""

import sys

from phasetrack.cli import main

sys.exit(main())
