"""The `organizer` command. Each module here is one command, and imports what is heavy inside its function."""


def main() -> None:
    from organizer.cli.app import main as run

    run()
