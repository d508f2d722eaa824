"""The ``esnlib`` command."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from esnlib.cli.arguments import parse

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with these arguments, and return its exit status."""
    args = parse(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A column's name may hold letters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            import_module(f"esnlib.cli.{args.command}").run(args)
        sys.stdout.flush()
        return 0
    except KeyboardInterrupt as interrupt:
        print("esnlib: interrupted", *interrupt.args, sep=". ", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader, such as head, has left; Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        named = error.filename is not None and error.strerror
        message = f"{error.filename}: {error.strerror}" if named else str(error)
    except MemoryError:
        message = "out of memory; try fewer steps, channels or nodes"
    except (ValueError, ImportError) as error:
        message = str(error)
    print(f"esnlib: error: {message}", file=sys.stderr)
    return 1


def _show_warning(message: object, *_: object, **__: object) -> None:
    print(f"esnlib: warning: {message}", file=sys.stderr)
