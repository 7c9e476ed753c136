"""Command-line options, generated from the fields of specs."""

import argparse
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from pydantic.fields import FieldInfo

from numsense_core.errors import InputError
from numsense_core.spec import flag

#: By name, as ``Spec.setting_fields`` gives them.
Fields = Mapping[str, FieldInfo]

_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


def read_options(words: Sequence[str], fields: Fields) -> tuple[dict[str, str], list[str]]:
    """The settings that the words give, as text, and the words that are left over.

    ``--shape triangle --outline`` is ``{"shape": "triangle", "outline": "true"}``.
    """
    parser = _Parser(add_help=False, allow_abbrev=False, argument_default=argparse.SUPPRESS)
    for name in fields:
        spellings = dict.fromkeys([flag(name), f"--{name}", flag(name.replace("colour", "color"))])
        parser.add_argument(*spellings, dest=name, action=_Once)
    # A switch may have a value, but must not take the name of the stimuli for one.
    switches = {flag(name) for name, field in fields.items() if field.annotation is bool}
    spelt = [
        f"{word}=true" if word.replace("_", "-") in switches and after not in _YES + _NO else word
        for word, after in zip(words, [*map(str.lower, words[1:]), ""], strict=False)
    ]
    found, rest = parser.parse_known_args(spelt)
    settings = vars(found)
    for name in (name for name in settings if flag(name) in switches):
        value = settings[name].lower()
        settings[name] = "true" if value in _YES else "false" if value in _NO else value
    return settings, rest


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.capitalize()}. Add --help to see the options.")


class _Once(argparse.Action):
    def __call__(self, parser: Any, found: Any, value: Any, option: str | None = None) -> None:
        if hasattr(found, self.dest):
            raise InputError(f"{option} is given twice. Give it once, and join a list with commas.")
        setattr(found, self.dest, value)
