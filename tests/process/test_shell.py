import shlex
from concurrent.futures import ThreadPoolExecutor

from hypothesis import given
from hypothesis import strategies as st

from judge.process.shell import MAX_OPERATORS, UNREAD, parse_script
from tests.builders import shell
from tests.process.helpers import facts

PIECES = ["cat", "sed", "-i", "-n", "'1,2p'", "a.py", "|", "&&", ";", ">", "<<EOF", "EOF", "\n", "'", '"', "$(", ")"]
PIECES += ["python", "-c", "git", "checkout", "cp", "for x in", "do", "done", "head", "tail", "timeout", "awk", "cd"]


def words(script):
    return [[command.words for command in pipeline.commands] for pipeline in parse_script(script)]


def test_a_redirect_belongs_to_the_last_command():
    first, second = parse_script("cd a && sort b 2>&1 | uniq >> c")
    assert (first.then, first.commands[0].stdout_path) == ("&&", None)
    assert [(command.stdout_path, command.appends) for command in second.commands] == [(None, False), ("c", True)]


def test_commands_after_heredocs_are_kept():
    script = "cat <<A > f; cat <<-'B' | wc\none\nA\n\ttwo\n\tB\nls '<<C'\npwd"
    assert words(script) == [[["cat"]], [["cat"], ["wc"]], [["ls", "<<C"]], [["pwd"]]]


def test_a_long_chain_is_read_to_its_end():
    assert words(" && ".join(["true"] * 2000 + ["pytest"]))[-1] == [["pytest"]]


def test_a_script_that_would_stall_the_parser_is_cut():
    pipeline, rest = parse_script("a|" * 100_000)
    assert rest.commands[0].words == [UNREAD]
    assert len(pipeline.commands) <= MAX_OPERATORS + 1


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r"), min_size=1), max_size=5))
def test_quoted_words_come_back_as_they_were(arguments):
    assert words(shlex.join(["echo", *arguments])) == [[["echo", *arguments]]]


@given(st.lists(st.sampled_from([*PIECES, " EOF", "EOFX=1"])).map(" x\n".join))
def test_heredoc_text_is_never_a_command(body):
    (pipeline,) = parse_script(f"cat > f <<'END'\n{body}\nEND")
    assert pipeline.commands[0].stdin == f"{body}\n"


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join), min_size=1, max_size=4))
def test_any_script_is_measured(scripts):
    assert (facts(*map(shell, scripts)).checks or 0) <= len(scripts)


def test_threads_get_their_own_commands():
    scripts = [" && ".join([f"echo {number}"] * 50) for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(words, scripts)) == [[[["echo", str(number)]]] * 50 for number in range(40)]


def test_a_line_that_only_holds_the_delimiter_does_not_end_a_heredoc():
    (first, _) = parse_script("cat <<EOF\nEOFX=1\n  EOF\nx EOF\nEOF\nls")
    assert first.commands[0].stdin == "EOFX=1\n  EOF\nx EOF\n"
