"""The syntax of an Abaqus or CalculiX deck: keyword lines, each with its data lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from simwright.core.errors import InputError

MORE_OPTIONS = re.compile(r"[a-z][\w ]*=|(generate|internal|unsorted)\s*(,|$)", re.IGNORECASE)
MESH_BUILDERS = {"INCLUDE", "IMPORT", "NGEN", "NFILL", "NCOPY", "NMAP", "ELGEN", "ELCOPY", "IMPERFECTION"}


@dataclass
class Card:
    """The keyword and option names are in upper case without spaces. Option values are as written."""

    line: int
    keyword: str
    options: dict[str, str]
    local: bool  # inside *PART or *INSTANCE, where names and numbers are apart from the assembly's
    data: list[tuple[int, str]] = field(default_factory=list)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        for line, text in self.data:
            yield line, [word.strip().strip('"') for word in text.rstrip(", \t").split(",")]

    def required(self, option: str) -> str:
        if not self.options.get(option):
            raise InputError(f"line {self.line}: *{self.keyword} needs {option}=.")
        return self.options[option]


def read_cards(text: str) -> list[Card]:
    cards: list[Card] = []
    local = continued = False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("**") or not line.strip(", \t"):
            continue
        if line.startswith("*"):
            keyword, _, options = line[1:].partition(",")
            keyword = "".join(keyword.upper().split())
            if keyword in ("PART", "INSTANCE", "ENDPART", "ENDINSTANCE"):
                local = not keyword.startswith("END")
            cards.append(Card(number, keyword, _options(options), local))
            continued = line.endswith(",")
        elif continued and MORE_OPTIONS.match(line):
            cards[-1].options |= _options(line)
            continued = line.endswith(",")
        elif cards:
            cards[-1].data.append((number, line))
            continued = False
    _refuse_unsupported(cards)
    return cards


def _options(text: str) -> dict[str, str]:
    pairs = (option.partition("=") for option in re.findall(r'(?:"[^"]*"|[^,])+', text))
    return {"".join(key.upper().split()): value.strip().strip('"') for key, _, value in pairs}


def _refuse_unsupported(cards: list[Card]) -> None:
    for card in cards:
        what = ""
        if card.keyword in MESH_BUILDERS or (card.keyword == "SYSTEM" and _nonzero(card)):
            what = f"*{card.keyword}"
        elif card.keyword in ("NODE", "ELEMENT", "NSET", "ELSET", "SURFACE") and "INPUT" in card.options:
            what = f"*{card.keyword} with INPUT="
        elif card.keyword == "NODE" and card.options.get("SYSTEM", "R").upper() != "R":
            what = "*NODE with SYSTEM="
        elif card.keyword == "INSTANCE" and _nonzero(card):
            what = "a moved or rotated *INSTANCE"
        if what:
            raise InputError(
                f"line {card.line}: {what} is not supported; export one flat file that lists every node and element."
            )
    keywords = [card.keyword for card in cards]
    for keyword in "PART", "INSTANCE":
        if keywords.count(keyword) > 1:
            raise InputError(f"more than one *{keyword} is not supported; merge them, or export without parts.")
    for keyword in "PART", "INSTANCE", "ASSEMBLY":
        if keyword in keywords and f"END{keyword}" not in keywords:
            raise InputError(f"*{keyword} has no *END {keyword}, so the file is cut off; export or copy it again.")


def _nonzero(card: Card) -> bool:
    return any(not re.fullmatch(r"[-+]?[0.]*([eEdD][-+]?\d+)?", word) for _, row in card.rows() for word in row)
