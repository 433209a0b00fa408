"""The two errors that a solver's own process raises, apart from the rest so that it need not import pydantic."""


class InputError(ValueError):
    """The request, a file or an argument cannot be used. The message names the cause."""


class OutputError(ValueError):
    """A solver's output is missing, cut off or unreadable."""
