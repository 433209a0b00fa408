"""A detached driver. Its argument is a campaign's folder, whose lock it has inherited."""

import os
import signal
import sys
from pathlib import Path

from simwright.pipeline.running import execute
from simwright.store.workspace import CampaignFolder

os.nice(5)  # whoever started it, such as a server, stays quick to answer
signal.signal(signal.SIGTERM, signal.default_int_handler)
folder = CampaignFolder(Path(sys.argv[1]))
execute(folder, folder.load(), folder.load_plan())
