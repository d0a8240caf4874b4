import json

from tests.readers.logs import PATCH, counts, kinds, read

WINDOW = "[File: /shop/cart.py (90 lines total)]\n(9 more lines above)\n10:a = 1\n11:b = 2\n(79 more lines below)"


def trajectory(*steps, sent=9000, status="submitted"):
    state = json.dumps({"working_dir": "/shop"})
    return {
        "trajectory": [
            {"action": action, "observation": seen, "thought": "So.", "state": state} for action, seen in steps
        ],
        "history": [
            {"role": "user", "content": "ISSUE:\nA demonstration\nINSTRUCTIONS:", "is_demo": True},
            {"role": "user", "content": "We are solving:\nISSUE:\nBad total\n\nINSTRUCTIONS:\nFix it."},
        ],
        "info": {
            "exit_status": status,
            "submission": PATCH,
            "model_stats": {
                "total_cost": 9,
                "instance_cost": 1.5,
                "tokens_sent": sent,
                "tokens_received": 80,
                "api_calls": 4,
            },
        },
    }


def test_windowed_tools_follow_the_open_file():
    run = read(
        trajectory(
            ("open cart.py 10", WINDOW),
            ("edit 10:10\na = 2\nend_of_edit", WINDOW),
            ("edit 10:10\na = (\nend_of_edit", "Your proposed edit has introduced new syntax error(s).\n" + WINDOW),
            ('search_file "total"', "No matches found"),
            ("open gone.py", "File gone.py not found"),
            ("exit_cost", "Exited (autosubmitted)"),
            status="submitted (exit_cost)",
        )
    )
    assert kinds(run) == ["read", "edit", "edit", "search", "read"]
    assert [step.failed for step in run.steps] == [False, False, True, False, True]
    opened, edited, _, searched, _ = (step.call for step in run.steps)
    assert (opened.path, opened.lines) == ("/shop/cart.py", (10, 11))
    assert (edited.edits[0].path, edited.edits[0].lines, edited.edits[0].new) == ("/shop/cart.py", (10, 10), "a = 2")
    assert (searched.path, searched.query) == ("/shop/cart.py", "total")
    assert (counts(run), run.usage.cost_usd) == ((4, 9000, None, 80), 1.5)
    assert (run.task.issue, run.root, run.outcome.ended_by) == ("Bad total", "/shop", "limit")


def test_the_editor_as_a_command():
    action = """str_replace_editor str_replace /shop/a.py --old_str 'x = '"'"'1'"'"'' --new_str ''"""
    run = read(trajectory((action, "Edited."), ("str_replace_editor view /shop/a.py --view_range 5 -1", "5\tx")))
    assert (run.steps[0].call.edits[0].old, run.steps[0].call.edits[0].new) == ("x = '1'", "")
    assert run.steps[1].call.lines == (5, None)


def test_a_token_count_that_the_text_disproves_is_unknown():
    run = read(trajectory(*[("ls " + "a" * 100, "")] * 4, sent=20))
    assert run.usage.input_tokens is None
    assert "20 input tokens" in run.warnings[0]
