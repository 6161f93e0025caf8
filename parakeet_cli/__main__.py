"""The command's entry point. While the rest is imported, Ctrl-C ends the program at once, without a traceback."""

from parakeet_cli.cli import end_at_once_on_ctrl_c


def main() -> None:
    end_at_once_on_ctrl_c()
    from parakeet_cli.cli import main as command

    command.main()


if __name__ == "__main__":
    main()
