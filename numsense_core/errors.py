"""Errors whose message is meant for the user: each names its cause and its cure."""


class NumsenseError(Exception):
    """Anything that the dashboard and the command line report without a traceback."""


class InputError(NumsenseError, ValueError):
    """A setting or an array cannot be used as given."""


class NewerFormat(InputError):
    """A file was written by a later release, so it must be neither read nor replaced."""


class StorageError(NumsenseError):
    """The cache folder cannot be read or written."""


class MissingResult(StorageError):
    """A result was evicted or found damaged after its job had finished."""


class WeightsError(NumsenseError):
    """A network's weights cannot be downloaded or read."""


class Notice(UserWarning):
    """Something that the user should know, and that changes no result."""
