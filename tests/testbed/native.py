"""python3 -m testbed.native COMMAND...: runs a build tool of the testbed's Debian release."""

import os
import sys

from . import rootfs

if __name__ == "__main__":
    command = rootfs.native(sys.argv[1:])
    os.execvp(command[0], command)
