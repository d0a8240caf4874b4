"""How the lines of a stretch of code nest, going by their indentation."""

import re
from functools import lru_cache

from judge.patch.languages import Language, words
from judge.patch.outline.masking import COMMENT, INSIDE, indent_of, is_prose, mask
from judge.patch.outline.names import Definition
from judge.patch.outline.signatures import LONGEST_SIGNATURE, read_signature

# At the indentation of the line that opened a block, these still belong to it.
_CONTINUES = {
    "indent": re.compile(r"[)\]}]"),
    "braces": re.compile(r"[)\]}{>]|where\b"),
    "end": re.compile(r"[)\]}]|(end|rescue|ensure|else|elsif|when)\b"),
}
_CLOSES = re.compile(rf"(end|\}};?) *{COMMENT}?")
# Preprocessor lines, labels and access sections stand outside the indentation.
_UNINDENTED = re.compile(r"#(?!\[|(?!if|elif)\w+(\(| =))|\w+:$|(private|protected|public)$")
_ANNOTATION = re.compile(r"@(?!interface)[\w.:]+(\(|$)|#\[|\[[A-Z].*\]$|template ?<.*>$")
_RETURN_TYPE = re.compile(r"[\w:<>*&, ]+")
_WORD = re.compile(r"(?<![\w.$#:])\w+")


class Block:
    """A line with all that is indented below it. Rows count from 0 within the stretch."""

    # Not a dataclass, whose import would make the parser process a tenth larger.
    def __init__(self, row: int, indent: int, parent: "Block | None", is_statement: bool = True) -> None:
        self.row, self.indent, self.parent = row, indent, parent
        # False for a comment, and for the end of a block that began above the stretch.
        self.is_statement = is_statement
        self.is_tail = False
        # An annotation or a comment belongs to the next block, if that was seen.
        self.is_prelude = False
        self.following: Block | None = None


class Fragment:
    """A stretch of code, nested into blocks by its indentation."""

    def __init__(self, language: Language, text: str, from_top: bool) -> None:
        self.language = language
        self.has_tabs = text.startswith("\t") or "\n\t" in text
        self.lines = (text.expandtabs() if "\t" in text else text).split("\n")
        self.code = mask(language, self.lines, from_top)
        self.blocks: dict[int, Block] = {}
        self.statements: list[Block] = []
        self.tails: list[Block] = []
        self._definitions: dict[Block, Definition | None] = {}
        self._nest()

    def definition(self, block: Block) -> Definition | None:
        """Return the function or type that the block opens, if any."""
        if block.is_statement and block not in self._definitions:
            lines = self.code[block.row : block.row + LONGEST_SIGNATURE]
            self._definitions[block] = read_signature(self.language, lines)
        return self._definitions.get(block)

    def complexity(self, row: int) -> int:
        """Count the decision points and function definitions on one row."""
        line, block = self.code[row], self.blocks.get(row)
        definition = self.definition(block) if block and block.row == row else None
        is_function = bool(definition and definition.is_function and definition.has_body)
        count = _branches(self.language, line) + is_function
        return 0 if count and self.language.blocks == "indent" and is_prose(line) else count

    def _nest(self) -> None:
        current: Block | None = None
        loose: list[int] = []
        has_closers = self.language.blocks != "indent"
        for row, line in enumerate(self.code):
            if not (text := line.lstrip()):
                continue
            if text[0] == INSIDE and current:
                self.blocks[row] = current
            elif text[0] == COMMENT or (has_closers and (self._continues_macro(row, loose) or _UNINDENTED.match(text))):
                loose.append(row)
            else:
                indent = len(line) - len(text)
                block = self.blocks[row] = self._open(row, text, indent, current)
                if loose:
                    self._settle(loose, current, block, row)
                is_closed = has_closers and block.indent == indent and _CLOSES.fullmatch(text)
                current, loose = block.parent if is_closed else block, []
        self._settle(loose, current, None, len(self.code))

    def _continues_macro(self, row: int, loose: list[int]) -> bool:
        return loose[-1:] == [row - 1] and self.code[row - 1].endswith("\\")

    def _open(self, row: int, text: str, indent: int, current: Block | None) -> Block:
        sibling = _enclosing(current, indent + 1)
        if _CONTINUES[self.language.blocks].match(text):
            if not sibling:
                sibling = Block(row, indent, None, is_statement=False)
                sibling.is_tail = True
                self.tails.append(sibling)
            return sibling
        block = Block(row, indent, sibling)
        if sibling and sibling.indent == indent:
            block.parent, sibling.following = sibling.parent, block
        is_annotation = text[0] in "@#[t" and self.language.blocks != "end" and _ANNOTATION.match(text)
        is_return_type = not indent and self.language.has_macros and _RETURN_TYPE.fullmatch(text)
        block.is_prelude = bool((is_annotation and text[-1] != ";") or is_return_type)
        self.statements.append(block)
        return block

    def _settle(self, loose: list[int], above: Block | None, below: Block | None, end: int) -> None:
        """Give a place to the comments and other loose lines between two lines of code."""
        attaches = bool(self.language.preludes)
        for row in reversed(loose):
            is_comment = self.code[row].lstrip().startswith(COMMENT)
            attaches = attaches and is_comment and row + 1 == end
            end = row
            # The ` * ` lines of a long comment stand one column further in than its first.
            indent = indent_of(self.lines[row]) & ~1
            if below and below.row < row:
                self.blocks[row] = below
            elif below and (below.is_tail or indent <= below.indent or not is_comment):
                parent = below if below.is_tail else below.parent
                block = self.blocks[row] = Block(row, below.indent, parent, is_statement=False)
                block.is_prelude, block.following = attaches, below
            else:
                if above and not is_comment:
                    indent = above.indent + self.code[above.row].endswith("{")
                block = self.blocks[row] = Block(row, indent, _enclosing(above, indent), is_statement=False)
                block.is_prelude = attaches and not below


# Most lines are asked about before and after either patch.
@lru_cache(maxsize=256)
def _branches(language: Language, line: str) -> int:
    keywords = sum(map(words(language.keywords).__contains__, _WORD.findall(line)))
    return keywords + len(re.findall(language.branch_pattern, line))


def _enclosing(block: Block | None, indent: int) -> Block | None:
    while block and block.indent >= indent:
        block = block.parent
    return block
