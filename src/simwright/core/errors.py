"""What Simwright says instead of a result."""

from pydantic import BaseModel


class Question(BaseModel):
    """Something only the person can decide. Each option is a complete answer."""

    field: str
    text: str
    options: list[str] = []


class InputError(ValueError):
    """The request, a file or an argument cannot be used. The message names the cause."""


class NeedsAnswer(InputError):
    def __init__(self, *questions: Question) -> None:
        self.questions = list({question.text: question for question in questions}.values())
        super().__init__(" ".join(question.text for question in self.questions))


class OutputError(ValueError):
    """A solver's output is missing, cut off or unreadable."""
