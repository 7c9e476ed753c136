"""Frozen settings that are at once a cache key, a job, a URL and a command line."""

import hashlib
import re
import shlex
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    TypeAdapter,
    ValidationError,
)
from pydantic.fields import FieldInfo

from numsense_core.errors import InputError

LONGEST_RANGE = 1000

T = TypeVar("T")

Seed = Annotated[int, Field(ge=0, lt=2**32, description="Seed of the random draws")]


class Spec(BaseModel):
    """Validated, hashable settings. Every value may be given as text, as a user types it."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True, defer_build=True
    )

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(_explain(error, type(self))) from None

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some settings changed."""
        return type(self)(**{**dict(self), **changes})

    @classmethod
    def read_setting(cls, name: str, text: str) -> Any:
        """One setting's value, whether or not it suits the others."""
        setting = cls.model_fields[name]
        kind: Any = Annotated[setting.annotation, *setting.metadata, None]
        try:
            return TypeAdapter(kind).validate_python(text)
        except ValidationError as error:
            raise InputError(_explain(error, cls)) from None

    @classmethod
    def setting_name(cls, field: str) -> str:
        """What links and commands call the field."""
        return named.name if (named := mark_of(cls.model_fields[field], Named)) else field

    @classmethod
    def setting_fields(cls) -> dict[str, FieldInfo]:
        return {cls.setting_name(name): field for name, field in cls.model_fields.items()}

    @classmethod
    def values_in(cls, settings: Mapping[str, object]) -> dict[str, Any]:
        """Those of the settings that are its own, under the names of their fields."""
        names = {field: cls.setting_name(field) for field in cls.model_fields}
        return {field: settings[name] for field, name in names.items() if name in settings}

    def options(self) -> dict[str, str]:
        """The settings that differ from their defaults, as text that the constructor reads."""
        default = _default(type(self))
        return {name: as_text(value) for name, value in self if value != getattr(default, name)}


@cache
def _default(spec: type[Spec]) -> Spec:
    return spec()


def as_text(value: object) -> str:
    """A setting as a user would type it."""
    if isinstance(value, tuple):
        if len(value) > 2 and all(isinstance(item, int) for item in value):
            run = tuple(range(value[0], value[0] + len(value)))
            if value == run:
                return f"{run[0]}-{run[-1]}"
        return ",".join(map(as_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def command_line(words: Sequence[str], options: Mapping[str, object]) -> str:
    """A ``numsense`` command that is safe to paste into a shell."""
    line = ["numsense", *words]
    for name, value in options.items():
        line += [flag(name)] if (text := as_text(value)) == "true" else [flag(name), text]
    return " ".join(map(_windows_word if sys.platform == "win32" else shlex.quote, line))


def _windows_word(word: str) -> str:
    """Double quotes suit cmd and PowerShell, unless either would expand something within them."""
    if re.fullmatch(r"[\w:./\\-]+", word):
        return word
    if re.search(r'[$`"“”„%!]|\\$', word):
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"  # noqa: RUF001
    return f'"{word}"'


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def split_list(value: object) -> object:
    """Read ``a, b; c`` as a list; anything but text passes through."""
    return re.findall(r"[^\s,;]+", value) if isinstance(value, str) else value


def _expand_ranges(value: object) -> object:
    if not isinstance(value, str):
        return value
    items: list[object] = []
    for word in re.findall(r"[^\s,;]+", re.sub(r"\s*[-–]\s*", "-", value)):
        if not (ends := re.fullmatch(r"(\d+)-(\d+)", word)):
            items.append(word)
            continue
        run = range(int(ends[1]), int(ends[2]) + 1)
        if not 0 < run.stop - run.start <= LONGEST_RANGE:
            raise ValueError(f"{word} must run upwards and span at most {LONGEST_RANGE} numbers")
        items.extend(run)
    return items


#: Marks a tuple field that also reads ``a,b,c``.
Listed = BeforeValidator(split_list)
#: Marks a tuple of whole numbers that also reads ``1-5,8``.
Ranged = BeforeValidator(_expand_ranges)


def by_name(kind: Callable[[str], type[Spec]], usual: str) -> BeforeValidator:
    """Marks a field that holds one of several kinds of spec, and also reads a kind's name."""

    def read(value: Any) -> Any:
        if isinstance(value, dict):
            settings = dict(value)
            return kind(settings.pop("name", usual))(**settings)
        return kind(value)() if isinstance(value, str) else value

    return BeforeValidator(read)


def with_name(spec: Any) -> dict[str, Any]:
    """Such a spec as JSON that ``by_name`` reads."""
    return {"name": spec.name, **spec.model_dump(mode="json")}


#: Marks such a field as keeping its kind through JSON.
WithName = PlainSerializer(with_name)


@dataclass(frozen=True)
class Named:
    """Marks a field that links and commands call by another name."""

    name: str


@dataclass(frozen=True)
class Slider:
    """Marks a number, or a pair of them, as one that a page sets with a slider."""

    low: float
    high: float
    step: float


@dataclass(frozen=True)
class Choices:
    """Marks a setting as one for which a page offers these options."""

    options: Collection[Any] = field(hash=False)


class Swatch:
    """Marks text as a colour."""


class Rare:
    """Marks a setting that a page shows only once a link has set it."""


class Unshared:
    """Marks a setting that means something else in each design, so that none inherits it."""


def mark_of(setting: FieldInfo, kind: type[T]) -> T | None:
    return next((mark for mark in setting.metadata if isinstance(mark, kind)), None)


def digest(*parts: object) -> str:
    """A hash of bytes, memory views and anything with a stable ``repr``."""
    total = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes | memoryview) else repr(part).encode()
        total.update(hashlib.sha256(data).digest())
    return total.hexdigest()[:32]


def _explain(error: ValidationError, spec: type[Spec]) -> str:
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if not problem["loc"]:
        return f"{message}."
    name = str(problem["loc"][0])
    name = (spec.setting_name(name) if name in spec.model_fields else name).replace("_", " ")
    if problem["type"] == "extra_forbidden":
        known = ", ".join(spec.model_fields).replace("_", "-")
        return f"There is no setting called '{name}'. The settings are: {known}."
    if problem["type"] == "value_error":
        return f"{name.capitalize()}: {message}."
    return f"{name.capitalize()}: {message[0].lower()}{message[1:]} (got {problem['input']!r})."
