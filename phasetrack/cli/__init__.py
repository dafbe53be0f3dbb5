"""The `phasetrack` command. The heavy imports wait until the arguments are parsed, so that `--help` is instant."""

import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from phasetrack.cli.arguments import parser
from phasetrack.errors import InputError

# What a shell reports for a program ended by SIGINT and by SIGPIPE.
INTERRUPTED, PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status: 1 if some input failed, 2 if the command could not run at all."""
    arguments = parser().parse_args(argv)
    try:
        if arguments.command == "track":
            from phasetrack.cli.batch import track_files

            with _unwinding_on_sigterm():
                return 0 if track_files(arguments) else 1
        from phasetrack.dashboard.serving import serve

        serve(arguments.host, arguments.port, open_browser=not arguments.no_browser)
    except BrokenPipeError:
        # Python would complain when it flushes standard output on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (InputError, OSError) as error:
        print(f"phasetrack: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """`kill`, `timeout` and job schedulers would otherwise end Python at once, and leave a half-written file behind."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
