"""Usage: page.py REPORT, where that is the report on markup.c."""

import sys
from pathlib import Path

from browser import Browser

FUNCTION = """</script><script>window.hacked=1</script><b>"it's"\\l&amp;{a|b}/.."""
FILE = """<img src=x onerror='window.hacked=1'>"it's".c"""

with Browser(Path(sys.argv[1])) as page:
    assert page.wait_for("#passes td:first-child") == ["sroa", "early-cse"], page.texts("#passes td")
    assert page.texts(".causes td")[:2] == ["clobbered-by-store", "1"], page.texts(".causes td")
    assert page.texts("#functions .name") == [FUNCTION, "plain"]

    page.click(".causes button", "first-read")
    assert page.texts("#functions .name") == ["plain"]
    page.click("#filter button")
    page.click("#search")
    page.call("Input.insertText", text='<B>"it')
    assert page.texts("#functions .name") == [FUNCTION]

    page.click("#functions a")
    assert page.wait_for("h1") == [FUNCTION]
    removed = dict(zip(page.texts(".removed .code"), page.texts(".removed .tag"), strict=True))
    assert {by for line, by in removed.items() if "alloca" in line} == {"sroa"}, removed
    assert [by for line, by in removed.items() if line.startswith("store i32 0,")] == ["early-cse"], removed
    assert page.texts("main button .tag") == ["read", "outlives", "outlives", "clobbered-by-store"]
    assert page.texts("#why") == []

    page.click("main button.line", "load i32")
    [why] = page.wait_for("#why")
    assert f"{FILE}:9:10" in why and "p and q are arguments" in why and "declare it restrict" in why, why
    assert [line[:11] for line in page.texts("main .culprit")] == ["store i32 2"]
    assert [line[:11] for line in page.texts("main .chain")] == ["store float"]
    assert page.texts("#chain .tag") == ["MemoryDef", "MemoryDef", "MemoryUse"]

    page.click("main button.line", "store float")
    assert [line[:11] for line in page.texts("main .chosen")] == ["store float"]
    page.click("header a")
    page.wait_for("#passes")

    assert page.run("window.hacked") == "null" and page.texts("img, b") == []
    assert page.problems() == [], page.problems()
