"""docs/reference.md is made from the docstrings. `pytest --force-regen` writes it anew."""

import inspect

import numsense_core as ns
from numsense_core.runtime.folders import SITE
from numsense_core.spec import Spec, as_text
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stimuli.design import Design

OPENING = """# Python reference

Every public name of `numsense_core`, with its docstring. All are typed, and [Python](python.md) has
examples. A setting may be given as text, as on the command line. `progress` is a function that is
called with a stage's name and the share of it that is done.
"""
SECTIONS = {
    "Functions": inspect.isfunction,
    "Stimuli": lambda item: issubclass(item, Design),
    "Criteria": lambda item: issubclass(item, Criterion),
    "Results": lambda item: issubclass(item, ns.Result),
    "Errors": lambda item: issubclass(item, Exception),
    "Studies, responses and sweeps": inspect.isclass,
}


def signature(item):
    if inspect.isclass(item) and issubclass(item, Spec):
        settings = ", ".join(f"{name}={shown(value)}" for name, value in item())
        return f"(*, {settings})"
    if inspect.isclass(item) and issubclass(item, ns.Result | Exception):
        return ""
    parameters = [
        each.replace(
            annotation=each.empty, default=... if inspect.isroutine(each.default) else each.default
        )
        for each in inspect.signature(item).parameters.values()
    ]
    return str(inspect.Signature(parameters)).replace("Ellipsis", "...")


def shown(value):
    if isinstance(value, Spec):
        return f"{type(value).__name__}()"
    return repr(as_text(value) if isinstance(value, tuple) and value else value)


def test_the_reference_is_current(file_regression):
    left, text = {name: getattr(ns, name) for name in sorted(ns.__all__)}, OPENING
    for heading, belongs in SECTIONS.items():
        text += f"\n## {heading}\n"
        for name in [name for name, item in left.items() if belongs(item)]:
            item = left.pop(name)
            assert item.__doc__, f"{name} needs a docstring."
            about = inspect.cleandoc(item.__doc__).partition("\n\n>>>")[0].replace("``", "`")
            call = f"`{name}{signature(item)}`\n\n" * bool(signature(item))
            text += f"\n### {name}\n\n{call}{about}\n"
    file_regression.check(text, fullpath=SITE / "docs" / "reference.md", encoding="utf-8")
