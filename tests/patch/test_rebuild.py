import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.patch.facts import measure_patch
from judge.records import FileEdit, Step, ToolCall
from tests.builders import make_run, shell
from tests.patch.making import facts, symbols
from tests.patch.shop import LINES, PATH, TEXT, change, changed, line_of, show

PATCH = change("cart_total_12")
DEF, CHANGE = line_of("cart_total_0") - 1, line_of("cart_total_12")
NL, COLON = "{number:6}\t{line}", "{number}:{line}"
EDIT = shell(f"sed -i 's/step(12)/jump(12)/' {PATH}")
OTHER = TEXT.replace("def total", "def other")


def tool(kind, output, **call):
    return Step(number=0, call=ToolCall(tool="editor", kind=kind, text="editor", **call), output=output)


VIEWS = {
    "cat": [shell(f"cat {PATH}", TEXT)],
    "cat -n": [shell(f"cd /testbed && cat -n {PATH}", show(1, 99, NL))],
    "nl": [shell(f"nl -ba {PATH} | sed -n '20,45p'", show(20, 45, NL))],
    "head": [shell(f"head -n 45 /testbed/{PATH}", show(1, 45))],
    "renumbered": [shell(f"sed -n '20,45p' {PATH} | cat -n", show(1, 26, NL, show(20, 45)))],
    "awk": [shell(f"awk 'NR>=20 && NR<=45 {{print NR\": \"$0}}' {PATH}", show(20, 45, "{number}: {line}"))],
    "grep -n": [shell(f"grep -n -A 15 'def total' {PATH}", show(DEF, DEF + 15, "{number}-{line}"))],
    "grep -rn": [shell("grep -rn -A 15 'def total' .", show(DEF, DEF + 15, f"./{PATH}-{{number}}-{{line}}"))],
    "grep -A": [shell(f"grep -A 15 'def total' {PATH}", show(DEF, DEF + 15) + "--\n" + show(70, 85))],
    "after a search": [shell(f"grep -n total {PATH}", show(DEF, DEF, COLON)), shell(f"cat {PATH}", TEXT)],
    "adjoining": [shell(f"sed -n '20,30p' {PATH}", show(20, 30)), shell(f"sed -n '31,40p' {PATH}", show(31, 40))],
    "two ranges": [shell(f"sed -n '1,3p;20,45p' {PATH}", show(1, 3) + show(20, 45))],
    "among other output": [shell(f"ls; sed -n '20,45p' {PATH}; echo done", f"a\nb\n{show(20, 45)}done\n")],
    "cut": [shell(f"cat {PATH}", show(1, 8) + "   car\n[310 characters elided]\nt(3)\n" + show(20, 99))],
    "window": [tool("read", f"[File: /testbed/{PATH} (99 lines total)]\n(19 more lines above)\n{show(20, 45, COLON)}")],
    "editor": [tool("read", show(20, 45, "{number:6}→{line}"), path=f"/testbed/{PATH}")],
    "replaced text": [tool("edit", "", edits=(FileEdit(path=PATH, kind="replace", old=show(DEF, CHANGE), new=""),))],
    "after an edit": [EDIT, shell(f"sed -n '22,47p' {PATH}", show(22, 47, text="\n\n" + changed("cart_total_12")))],
}
NO_VIEWS = {
    "another file": [shell("cat -n other/cart.py", show(1, 99, NL, OTHER))],
    "another version": [shell(f"cat -n {PATH}", show(1, 99, NL, OTHER.replace("step", "walk")))],
    "a gap": [shell(f"sed -n '1,{DEF - 3}p' {PATH}", show(1, DEF - 3))],
    "filtered": [shell(f"grep -E 'def add|total_1' {PATH}", "    def add(self):\n" + show(CHANGE - 2, CHANGE + 7))],
    "a seam": [shell(f"sed -n '4,8p;{CHANGE - 5},45p' {PATH}; echo", show(4, 8) + show(CHANGE - 5, 45) + "\n")],
    "a cut": [shell(f"cat {PATH}", show(1, 8) + "[900 characters elided]\n" + show(CHANGE - 6, 99))],
}


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_places_the_hunk(view):
    found = facts(PATCH, *VIEWS[view])
    assert (symbols(found), found.source, found.unplaced_hunks) == ({"Cart.total": "changed"}, "trajectory", 0)


@pytest.mark.parametrize("view", NO_VIEWS)
def test_nothing_is_guessed_from(view):
    found = facts(PATCH, *NO_VIEWS[view])
    assert (found.changes[0].symbols, found.unplaced_hunks) == (None, 1)


def test_numbered_views_need_no_actions():
    found, _ = measure_patch(make_run(*VIEWS["nl"], patch=PATCH), (), None)
    assert found.symbols == (f"{PATH}::Cart.total",)


def test_the_weakest_source_is_recorded():
    assert facts(change("cart_total_12", "till_add_9"), *VIEWS["nl"]).source == "hunks"


@given(
    st.sampled_from([f"{owner}_{name}" for owner in ("cart", "till") for name in ("add", "total")]),
    st.integers(0, 19),
    st.lists(st.tuples(st.integers(1, len(LINES)), st.integers(0, 30), st.booleans()), max_size=4),
)
def test_whatever_was_viewed_a_symbol_is_right_or_unknown(method, number, views):
    steps = [
        shell(
            f"{'nl -ba' if numbered else 'cat'} {PATH} | sed -n '{first},{first + more}p'",
            show(first, first + more, NL if numbered else "{line}"),
        )
        for first, more, numbered in views
    ]
    found = facts(change(f"{method}_{number}"), *steps)
    assert (list(symbols(found)), found.unplaced_hunks) in (([method.capitalize().replace("_", ".")], 0), ([], 1))
