"""Usage: page.py REPORT REBUILT NAMES, which are the reports on markup.c, on a changed copy of it, and on names.cpp."""

import sys
from pathlib import Path

from browser import BROWSERS, Browser, check_keyboard, check_layout

FUNCTION = """</script><script>window.hacked=1</script><b>"it's"\\l&amp;{a|b}/.."""
FILE = """<img src=x onerror='window.hacked=1'>"it's".c"""
report, rebuilt, names = map(Path, sys.argv[1:])


def check_overview(page: Browser) -> None:
    page.open(report)
    [finding] = page.wait_for("#top > li")
    assert "this store keeps 1 load" in finding and "Removes" in finding and FILE in finding, finding
    assert page.texts("#passes td:first-child") == ["sroa", "early-cse"], page.texts("#passes td")
    assert page.texts(".causes td")[:2] == ["clobbered-by-store", "1"], page.texts(".causes td")
    assert page.texts("#functions .name") == [FUNCTION, "plain"]
    page.click("#top a")
    assert "= load i32" in page.wait_for("main .chosen")[0]
    page.click("#home")
    page.click(".causes a", "first-read")
    page.wait_for("#filter button")
    assert page.texts("#functions span") == ["plain", "1"]
    page.click("#filter button")
    page.wait_for("#functions a + a")
    page.click("#search")
    page.type('<B>"it')
    assert page.texts("#functions .name") == [FUNCTION]


def check_function(page: Browser) -> None:
    page.click("#functions a")
    assert page.wait_for("#code") and page.texts("h1") == [FUNCTION]
    removed = dict(zip(page.texts(".removed .code"), page.texts(".removed .tag"), strict=True))
    assert {by for line, by in removed.items() if "alloca" in line} == {"sroa"}, removed
    assert [by for line, by in removed.items() if line.startswith("store i32 0,")] == ["early-cse"], removed
    assert page.texts(".access .tag") == ["read", "outlives", "outlives", "clobbered-by-store"]
    assert page.texts("#why") == []

    page.click(".access", "load i32")
    [why] = page.wait_for("#why")
    assert f"{FILE}:9:10" in why and "p and q are arguments" in why and "declare it restrict" in why, why
    assert [line[:11] for line in page.texts("main .culprit")] == ["store i32 2"]
    assert [line[:11] for line in page.texts("main .chain")] == ["store float"]
    assert page.texts("#chain .tag") == ["MemoryDef", "MemoryDef", "MemoryUse"]
    # The address names the same access in a build where another function comes first.
    page.open(rebuilt, page.run("location.hash"))
    assert "load i32" in page.wait_for("main .chosen")[0] and page.texts("h1") == [FUNCTION]
    assert page.run("window.hacked") is None and page.texts("img, b") == []


def check_pass_filter(page: Browser) -> None:
    page.open(report)
    page.click("#passes a", "early-cse")
    page.wait_for("#filter button")
    assert page.texts("#functions span") == [FUNCTION, "1"]
    page.click("#functions a")
    page.click("#next", "next of 1 removed by early-cse")
    assert [line[:12] for line in page.texts("main .chosen")] == ["store i32 0,"]
    assert "pass=early-cse" in page.run("location.hash")


def check_names(page: Browser) -> None:
    page.open(names)
    listed = page.texts("#functions .name")
    assert len(set(listed)) == len(listed) and not [name for name in listed if name.startswith("_Z")], listed
    assert {"Grid::at(int) const", "Grid::at(int, int) const", "Box<...>::put(char const*)"} <= set(listed), listed
    assert {"Engine<...>::step(int*) [true]", "Engine<...>::step(int*) [false]"} <= set(listed), listed
    page.click("#search")
    page.type("Box<std::pair<int, long> >::put(char const*)")
    page.press("Enter")
    assert page.wait_for("#code") and page.texts("h1") == ["Box<...>::put(char const*)"]
    assert "scratch: escapes" in page.texts(".access .tag")
    # The last store is far along a long line, and the quotation of that line still shows and marks it.
    page.click(".access", "store i8 33")
    assert page.run("document.querySelector('#why mark').nextSibling.data").startswith(" '!'")
    assert any("*out++ = *text++" in line for line in page.texts(".source .code"))
    assert len({*page.run("[...document.querySelectorAll('#code .heat')].map(e => e.getAttribute('style'))")}) > 1
    page.resize(700, 300)
    page.run("document.querySelector('aside').scrollTop = 40")
    assert page.run("document.querySelector('aside').scrollTop") > 0
    page.press("ArrowDown")
    assert page.run("document.querySelector('aside').scrollTop") == 0
    for width in 390, 700:
        check_layout(page, width)
    check_keyboard(page, names, "put")


for browser in BROWSERS:
    with browser() as page:
        for check in check_overview, check_function, check_pass_filter, check_names:
            check(page)
        assert page.problems() == [], page.problems()
