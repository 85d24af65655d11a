"""The ``mcx`` command: its subcommands, and how errors and warnings reach the user."""

import atexit
import gc
import logging
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

import click

from mcx._version import __version__
from mcx.cli.options import say

# Each command is "module of mcx.cli:attribute", imported only when it is needed.
COMMANDS = {
    "analyze": "analyze:analyze",
    "compile": "compile:compile_kernels",
    "crf": "crf:crf",
}
TRAIN_COMMANDS = {
    "analyzer": "analyzer:train",
    "parser": "parser:train",
    "sentiment": "sentiment:train",
    "targets": "targets:train",
}
EVALUATE_COMMANDS = {
    "parser": "parser:evaluate",
    "sentiment": "sentiment:evaluate",
    "targets": "targets:evaluate",
}


class LazyGroup(click.Group):
    """A group that imports its commands from a table."""

    def __init__(self, *args: Any, table: dict[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.table = table

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self.commands, *self.table])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.table:
            return super().get_command(ctx, cmd_name)
        module, attribute = self.table[cmd_name].split(":")
        return getattr(import_module(f"mcx.cli.{module}"), attribute)


@click.group(cls=LazyGroup, table=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="mcx")
def cli() -> None:
    """Find what reviews praise and criticise, in a domain that nobody labelled."""


cli.add_command(LazyGroup("train", table=TRAIN_COMMANDS, help="Train a model on your own data."))
cli.add_command(LazyGroup("evaluate", table=EVALUATE_COMMANDS, help="Score a method on labelled corpora."))


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def _fail(message: object, status: int = 1) -> NoReturn:
    say(message, "Error: ")
    sys.exit(status)


def _run(args: Sequence[str] | None) -> None:
    try:
        status = cli.main(args, prog_name="mcx", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("interrupted", 128 + signal.SIGINT)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error)
    except (ValueError, ImportError, MemoryError) as error:
        _fail(str(error) or "out of memory")
    if status:
        sys.exit(status)


@contextmanager
def _tuned_interpreter() -> Iterator[None]:
    interval, thresholds = sys.getswitchinterval(), gc.get_threshold()
    # Workers need the GIL between kernels. By default they would wait 5 ms each time for the writing thread.
    sys.setswitchinterval(5e-5)
    # A batch makes thousands of tuples and no cycles, and each collection stops every thread.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # Python would otherwise search all that Numba built for cycles, as it exits
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        gc.set_threshold(*thresholds)


def main(args: Sequence[str] | None = None) -> None:
    """Run a command. A user's mistake ends in one line and a non-zero status, never a traceback."""
    logger, notes = logging.getLogger("mcx"), _Notes()
    logger.setLevel(logging.INFO)
    logger.addHandler(notes)
    # Being told to stop unwinds like Ctrl-C, so that no half-written file is left behind.
    stops = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    stops = [each for each in stops if signal.getsignal(each) != signal.SIG_IGN]  # as under nohup
    previous = {each: signal.signal(each, signal.default_int_handler) for each in stops}
    try:
        with _tuned_interpreter(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(message, "Warning: ")
            _run(args)
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)
        logger.removeHandler(notes)
