"""What a piece of work found, and the sum over a campaign."""

import re
from collections import Counter
from dataclasses import dataclass, field

STATISTIC = re.compile(r"^ *(\d+) (\S+) +- (.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Finding:
    name: str
    summary: str
    lit_test: str


@dataclass
class Report:
    counts: Counter[str] = field(default_factory=Counter)
    fired: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By pass and description. Those that never fired are present, as zeros."""
    findings: list[Finding] = field(default_factory=list)

    def add_statistics(self, text: str) -> None:
        for count, pass_name, description in STATISTIC.findall(text):
            self.fired[pass_name, description] += int(count)

    def add(self, other: "Report") -> None:
        self.counts.update(other.counts)
        self.fired.update(other.fired)
        self.findings += other.findings

    def statistics(self) -> list[str]:
        rows = sorted(self.fired.items())
        fired = [f"{count:10} {name} - {description}" for (name, description), count in rows if count]
        never = [f"     never {name} - {description}" for (name, description), count in rows if not count]
        return fired + never
