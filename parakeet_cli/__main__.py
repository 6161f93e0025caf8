"""The command's entry point. Until `cli` has been imported, Ctrl-C ends the program at once, without a traceback."""

import signal


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    from parakeet_cli.cli import main as command

    command.main()


if __name__ == "__main__":
    main()
