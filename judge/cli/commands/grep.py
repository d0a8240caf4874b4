"""The `judge grep` command."""

from typing import Annotated

import typer

from judge.cli import options
from judge.cli.render.matches import counts_table, print_matches
from judge.cli.render.terminal import print_json, say, show
from judge.study import Selection, Study, choose_judge
from judge.study.run_text import PARTS
from judge.study.search import Query, Search

app = options.new_app()

Pattern = Annotated[str, typer.Argument(metavar="PATTERN", help="A regular expression, matched against each line.")]
Literal = Annotated[bool, typer.Option("--fixed-strings", "--literal", "-F", help="PATTERN is plain text.")]
IgnoreCase = Annotated[bool, typer.Option("--ignore-case", "-i", help="Capitals match small letters.")]
Parts = Annotated[
    list[str] | None,
    typer.Option("--in", metavar="PART", help=f"Look only in {', '.join(PARTS)}. Repeatable. Default: all but prompt."),
]
Context = Annotated[int, typer.Option("--context", "-C", metavar="N", help="Also print N lines around each match.")]
OnlyCounts = Annotated[bool, typer.Option("--count", "-c", help="Print only the counts by system.")]


@app.command()
def grep(
    pattern: Pattern,
    literal: Literal = False,
    ignore_case: IgnoreCase = False,
    parts: Parts = None,
    context: Context = 0,
    only_counts: OnlyCounts = False,
    where: options.Where = None,
    study: options.StudyFile = options.DEFAULT_STUDY,
    judge: options.JudgeName = None,
    as_json: options.AsJson = False,
) -> None:
    """Search the stored runs, and count the matches by system. As with grep, the status is 1 if nothing matches."""
    names = [name.strip() for given in parts or () for name in given.split(",")]
    query = Query(pattern, literal, ignore_case, names, context)
    with Study(study) as opened:
        search = Search(opened, choose_judge(opened, judge), query, Selection(where or ()))
        print_run = print_json if as_json else print_matches
        for matches in search.by_run():
            if not only_counts:
                print_run(matches)
    if only_counts and as_json:
        print_json(search.by_system)
    else:
        show(counts_table(search.by_system), stderr=not only_counts)
    for cause in search.damaged:
        say(f"not searched: {cause}", style="red")
    raise typer.Exit(2 if search.damaged else 0 if any(each.lines for each in search.by_system) else 1)
