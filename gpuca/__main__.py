"""Where the `gpuca` command starts."""

import signal


def run() -> None:
    # While modules load there is nothing to save, and Ctrl-C could only print a traceback.
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from gpuca.cli import main

    signal.signal(signal.SIGINT, handler)
    main(prog_name="gpuca")


if __name__ == "__main__":
    run()
