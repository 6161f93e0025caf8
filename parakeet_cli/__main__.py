"""The command's first lines. Until `cli` has been imported and can tidy up, Ctrl-C ends it without a traceback."""

import signal


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    from parakeet_cli.cli import main as command

    command.main()


if __name__ == "__main__":
    main()
