import sys

from uav_bringup.cli import main

sys.exit(main())
