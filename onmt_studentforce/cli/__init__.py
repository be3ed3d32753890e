"""The `studentforce` command. Each subcommand's module is imported only when it runs."""

import errno
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from onmt_studentforce.cli.parser import parse_arguments
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.interface import command_line
from onmt_studentforce.support.process import collect_seldom


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    options = parse_arguments(sys.argv[1:] if arguments is None else arguments)
    collect_seldom()
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with command_line():
            status = import_module(f"{__name__}.{options.command}").run(options)
        sys.stdout.flush()
        return status or 0
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        _drop_output()
        return 1
    except KeyboardInterrupt:
        resumes = options.command in ("train", "fill", "check", "export", "reproduce")
        notify("\nInterrupted. The same command resumes." if resumes else "\nInterrupted.")
        return 130
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        if error.errno == errno.ENOSPC:
            _drop_output()
    print(f"studentforce: error: {message}", file=sys.stderr)
    return 1


def notify(text: str) -> None:
    """Print to standard error. Standard output is for the result alone."""
    print(text, file=sys.stderr)


def _drop_output() -> None:
    """Discard what is left of standard output, which Python would try to write as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
