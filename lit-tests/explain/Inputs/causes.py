"""Usage: causes.py FILE < JSON

Checks that the findings are exactly those that FILE states, as a comment with the cause after each instruction.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

lines = Path(sys.argv[1]).read_text().splitlines()
wanted = {number: line.split(" ; ")[1] for number, line in enumerate(lines, 1) if re.match(r"  .* ; ", line)}
document = json.load(sys.stdin)
findings = [finding for function in document["functions"] for finding in function["findings"]]
found = {finding["at"]["line"]: finding["cause"] for finding in findings}
assert found == wanted, sorted(found.items() ^ wanted.items())
assert {total["cause"]: total["count"] for total in document["causes"]} == Counter(wanted.values())
assert all(finding["notes"] for finding in findings)
