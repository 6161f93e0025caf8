"""The command line: the only code that prints or exits."""

import os
import signal


def end_at_once_on_ctrl_c() -> None:
    """Let Ctrl-C end the program without a traceback. Windows' default action would not give the status 130."""
    if os.name == "posix":
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    else:
        signal.signal(signal.SIGINT, lambda number, _: os._exit(128 + number))
