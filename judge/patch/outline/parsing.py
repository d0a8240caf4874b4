"""Parse source text with a language's tree-sitter grammar."""

import re
from functools import cache, lru_cache
from importlib import import_module

import tree_sitter

from judge.patch.languages import Language


def parse(language: Language, text: str) -> tree_sitter.Node:
    """Return the root of the text's syntax tree, after rewriting code that the grammar is known to misread."""
    if language.repair:
        text = re.sub(*language.repair, text, flags=re.MULTILINE)
    # The Kotlin grammar can hang without a final newline.
    return _parser(language.grammar).parse(text.encode(errors="replace") + b"\n").root_node


# A base file is asked for twice: with the patch and with the gold patch. No other tree is kept, since they are large.
parse_base = lru_cache(maxsize=1)(parse)


@cache
def _parser(grammar: str) -> tree_sitter.Parser:
    module, _, function = grammar.partition(".")
    return tree_sitter.Parser(tree_sitter.Language(getattr(import_module(module), function)()))
