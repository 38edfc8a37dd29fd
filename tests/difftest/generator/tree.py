"""A generated function, in the form in which it is printed and shrunk."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

LOCAL_NAME = re.compile(r"%([\w.]+)")
DEFINITION = re.compile(r"^  %([\w.]+) = |^([\w.]+):", re.MULTILINE)


@dataclass(eq=False)
class Statement:
    """Lines of IR that stay or go together, around nested statements that may go on their own."""

    parts: list["str | Statement"] = field(default_factory=list)

    def lines(self, dropped: frozenset["Statement"]) -> Iterator[str]:
        for part in self.parts:
            if isinstance(part, str):
                yield part
            elif part not in dropped:
                yield from part.lines(dropped)

    def mentions(self, names: set[str]) -> bool:
        """Nested statements do not count."""
        return any(names.intersection(LOCAL_NAME.findall(part)) for part in self.parts if isinstance(part, str))

    def nested(self, dropped: frozenset["Statement"]) -> Iterator["Statement"]:
        """Later statements come first, so that users come before what they use."""
        for part in reversed(self.parts):
            if isinstance(part, Statement) and part not in dropped:
                yield part
                yield from part.nested(dropped)


@dataclass(frozen=True)
class Function:
    name: str
    header: str
    body: Statement
    flags: int
    """The `Flags` of runtime.cpp."""
    support: tuple[str, ...]
    """The globals and functions that only it uses."""
    dropped: frozenset[Statement] = frozenset()

    def text(self) -> str:
        return "\n".join([self.header, *self.body.lines(self.dropped), "}"])

    def without(self, statement: Statement) -> "Function | None":
        """Drops a statement and all that depend on it. None if the function's own frame does."""
        function = replace(self, dropped=self.dropped | {statement})
        while missing := function.undefined_names():
            if function.body.mentions(missing):
                return None
            users = {user for user in function.body.nested(function.dropped) if user.mentions(missing)}
            function = replace(function, dropped=function.dropped | users)
        return function

    def undefined_names(self) -> set[str]:
        text = self.text()
        defined = {value or label for value, label in DEFINITION.findall(text)}
        return set(LOCAL_NAME.findall(text)) - defined - set(LOCAL_NAME.findall(self.header))
