"""What is public stays supported. `public.txt` may gain lines, and a signature may gain optional arguments."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import click

import mcx
from mcx._types import ThemeInfo
from mcx.analysis.aspects import Aspect, Aspects
from mcx.analysis.quotes import Quote
from mcx.analysis.result import Analysis, AnalysisStream, Review
from mcx.analysis.summary import Summary
from mcx.analysis.themes import Theme, Themes
from mcx.cli.main import cli
from mcx.compat import pycrfsuite, sklearn_crfsuite
from mcx.datasets.opinions import MarkedTexts
from mcx.datasets.reviews import LabelledTexts
from mcx.evaluation.opinions import Scores
from mcx.evaluation.sentiment import SentimentScore
from mcx.report.document import Report
from mcx.sentiment.explanation import Contribution
from mcx.syntax.annotations import Word

# Users hold these but do not make them. Some are exported, for type hints.
RETURNED = (Analysis, AnalysisStream, Review, Summary, Aspects, Aspect, Quote, Word, Contribution, Scores)
RETURNED += (SentimentScore, MarkedTexts, LabelledTexts, Themes, Theme, ThemeInfo, Report)
MODULES = (
    mcx,
    mcx.datasets,
    mcx.evaluation,
    mcx.distributed,
    mcx.compat,
    pycrfsuite,
    sklearn_crfsuite,
    sklearn_crfsuite.metrics,
)
UNSUPPORTED = {
    f"Summary.{field}"
    for field in ("expressions", "mentions", "quotes", "spellings", "starts_run", "theme_counts", "votes")
}


def signature(function):
    full = inspect.signature(function)
    parameters = [p.replace(annotation=p.empty) for p in full.parameters.values() if p.name != "self"]
    return str(full.replace(parameters=parameters, return_annotation=full.empty))


def describe(name, value, made_by_users=True):
    if not callable(value):
        yield name
    elif not inspect.isclass(value):
        yield name + signature(value)
    elif issubclass(value, Exception):
        yield f"{name} < {value.__base__.__name__}"
    else:
        yield name + (signature(value) if made_by_users else "")
        ours = [
            kind
            for kind in value.__mro__
            if kind.__module__.startswith("mcx") and "_ext" not in kind.__module__
        ]
        members = {member for kind in ours for member in [*vars(kind), *inspect.get_annotations(kind)]}
        for member in sorted(member for member in members if not member.startswith("_")):
            found = getattr(value, member, None)
            if inspect.isroutine(found) and not found.__module__.startswith("mcx"):  # scikit-learn adds some
                continue
            yield f"{name}.{member}" + (
                signature(found) if inspect.isfunction(found) or inspect.ismethod(found) else ""
            )


def commands(name, command):
    if isinstance(command, click.Group):
        for child in command.list_commands(None):
            yield from commands(f"{name} {child}", command.get_command(None, child))
    else:
        yield from (f"{name} {' '.join(option.opts + option.secondary_opts)}" for option in command.params)


def public():
    for module in MODULES:
        for name in module.__all__:
            full, value = f"{module.__name__}.{name}", getattr(module, name)
            yield from [full] if value in RETURNED else describe(full, value)
    for kind in RETURNED:
        lines = describe(kind.__name__, kind, made_by_users=False)
        yield from (line for line in lines if line not in UNSUPPORTED)
    yield from commands("mcx", cli)


def test_public_names_signatures_and_flags_are_pinned():
    assert list(public()) == Path(__file__).with_name("public.txt").read_text("utf-8").splitlines()


def callables():
    """Each public function, class and method of our own."""
    for module in MODULES:
        values = [value for name in module.__all__ if (value := getattr(module, name)) not in RETURNED]
        yield from (value for value in values if inspect.isfunction(value) or hasattr(value, "save"))
    for kind in (*RETURNED, *(getattr(module, name) for module in MODULES for name in module.__all__)):
        for name, member in inspect.getmembers(kind, inspect.isroutine) if inspect.isclass(kind) else ():
            if not name.startswith("_") and re.match(
                r"mcx\.(?!_ext)", getattr(member, "__module__", None) or ""
            ):
                yield member


def test_public_functions_document_their_parameters_and_result():
    lacking = set()
    for each in callables():
        text, full = inspect.getdoc(each) or "", inspect.signature(each)
        listed = re.findall(r"^([\w*, ]+?)(?: :.*)?$", text.partition("Parameters\n---")[2], re.MULTILINE)
        wanted = set(full.parameters) - {"self"} - set(re.findall(r"\w+", " ".join(listed)))
        if not inspect.isclass(each) and full.return_annotation is not None:
            wanted |= set() if re.search(r"^(Returns|Yields)\n---", text, re.MULTILINE) else {"the result"}
        lacking |= {f"{each.__module__}.{each.__qualname__}: {name}" for name in wanted}
    assert sorted(lacking) == []


def test_importing_mcx_loads_nothing_heavy():
    code = "import mcx, sys; print(*sorted({'numba', 'sklearn', 'nltk', 'pandas'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


if __name__ == "__main__":
    print(*public(), sep="\n")
