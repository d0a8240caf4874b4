"""The languages whose symbols can be read. A new one is an entry here and a grammar wheel."""

from functools import cache
from typing import Literal, NamedTuple


class Language(NamedTuple):
    """How to find the symbols and branches of one language.

    Lists of words are split on spaces. Node types are those of the tree-sitter grammar.
    """

    name: str
    extensions: str
    # `module.function` that gives the grammar.
    grammar: str
    # Node types that define a symbol.
    functions: str
    types: str
    # Words that each add one to the complexity.
    keywords: str
    # Node types, or `parent>token`, that do the same. `branch_pattern` finds them in text that cannot be parsed.
    branches: str = "binary_expression>&& binary_expression>|| binary_expression>?? ternary_expression"
    branch_pattern: str = r" (&&|\|\||\?\??)(?= |$)|^\s*(&&|\|\||\?) "
    # Nodes around a definition that belong to it, such as `export`.
    wrappers: str = ""
    # Nodes that belong to the definition directly below them.
    preludes: str = "comment line_comment block_comment documentation_comment attribute_item decorator"
    blocks: Literal["braces", "indent", "end"] = "braces"
    comment: str = "//"
    # Surroundings in which a definition's first line can be parsed alone.
    contexts: tuple[str, ...] = ("%s", "class _ {%s}")
    # Words that a definition must start with, where the language has them. They spare parsing other lines.
    openers: tuple[str, ...] = ("",)
    # Macros can look like a function inside a function, or stand between `class` and its name.
    has_macros: bool = False
    # A node type whose inside the grammar leaves unstructured, though it may hold definitions.
    opaque: str = ""
    # A pattern and its replacement, for valid code that the grammar misreads.
    repair: tuple[str, str] | None = None


_JAVASCRIPT = Language(
    "javascript",
    "js jsx mjs cjs",
    "tree_sitter_javascript.language",
    functions="function_declaration generator_function_declaration method_definition"
    " function_expression generator_function arrow_function",
    types="class_declaration class",
    keywords="if for while case catch",
    wrappers="export_statement lexical_declaration variable_declaration variable_declarator expression_statement"
    " assignment_expression pair field_definition public_field_definition",
    contexts=("%s", "class _ {%s}", "_ = {%s}"),
)
_TYPESCRIPT = _JAVASCRIPT._replace(
    name="typescript",
    extensions="ts mts cts",
    grammar="tree_sitter_typescript.language_typescript",
    functions=f"{_JAVASCRIPT.functions} function_signature abstract_method_signature",
    types="class_declaration class abstract_class_declaration interface_declaration enum_declaration"
    " type_alias_declaration internal_module",
)
_C = Language(
    "c",
    "c",
    "tree_sitter_c.language",
    functions="function_definition",
    types="struct_specifier union_specifier enum_specifier",
    keywords="if for while case",
    branches="binary_expression>&& binary_expression>|| conditional_expression",
    wrappers="type_definition template_declaration",
    contexts=("int %s", "%s", "%s;"),
    has_macros=True,
    repair=(r"\b(class |struct )[A-Z][A-Z0-9_]++ (?=(?!final)\w++ ?(:|\{|final|\r?$))", r"\1"),
)
_CPP = _C._replace(
    name="cpp",
    extensions="cc cpp cxx c++ hh hpp hxx",
    grammar="tree_sitter_cpp.language",
    types=f"{_C.types} class_specifier",
    keywords="if for while case catch and or",
    contexts=("%s", "%s;", "class _ {%s};"),
)
LANGUAGES = (
    Language(
        "python",
        "py pyi",
        "tree_sitter_python.language",
        functions="function_definition",
        types="class_definition",
        keywords="if elif for while except and or",
        branches="case_clause",
        branch_pattern=r"^\s*case (?!_:).*:$",
        wrappers="decorated_definition",
        preludes="",
        blocks="indent",
        openers=("def", "async", "class"),
        comment="#",
        contexts=("%s",),
    ),
    Language(
        "java",
        "java",
        "tree_sitter_java.language",
        functions="method_declaration constructor_declaration compact_constructor_declaration",
        types="class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration",
        keywords="if for while case catch",
        branch_pattern=r" (&&|\|\||\?(?! extends| super))(?= |$)",
        contexts=("class _ {%s}",),
    ),
    Language(
        "kotlin",
        "kt kts",
        "tree_sitter_kotlin.language",
        functions="function_declaration secondary_constructor",
        types="class_declaration object_declaration property_declaration",
        keywords="if for while catch",
        branches="binary_expression>&& binary_expression>|| binary_expression>?: when_entry",
        branch_pattern=r" (&&|\|\||\?:)(?= |$)|^(?!\s*else\b)[^{:]* ->",
        contexts=("%s", "class _ {%s\n}"),
        repair=(r"^(?=[^{\n]{0,200}\b(?:class|object|interface)\b)(.*[^\s{;]) ?\}\r?$", r"\1; }"),
    ),
    _JAVASCRIPT,
    _TYPESCRIPT,
    _TYPESCRIPT._replace(extensions="tsx", grammar="tree_sitter_typescript.language_tsx"),
    Language(
        "go",
        "go",
        "tree_sitter_go.language",
        functions="function_declaration method_declaration func_literal",
        types="type_spec type_alias",
        keywords="if for case",
        wrappers="type_declaration var_declaration",
        contexts=("%s",),
    ),
    Language(
        "rust",
        "rs",
        "tree_sitter_rust.language",
        functions="function_item function_signature_item",
        types="struct_item enum_item union_item trait_item impl_item mod_item macro_definition",
        keywords="if while",
        branches="binary_expression>&& binary_expression>|| for_expression match_arm try_expression>?"
        " let_chain>&& token_tree>&&",
        opaque="macro_invocation",
        branch_pattern=r"(?<=[\w)\]]) (&&|\|\|)(?= |$)|^\s*&& |\bfor (?=.{1,80} in )|(?<! _) =>|(?<=[\w)])\?",
        contexts=("%s",),
    ),
    _C,
    # A header may be C or C++, and the C++ grammar reads both.
    _CPP._replace(name="c", extensions="h"),
    _CPP,
    Language(
        "csharp",
        "cs",
        "tree_sitter_c_sharp.language",
        functions="method_declaration constructor_declaration destructor_declaration operator_declaration"
        " conversion_operator_declaration local_function_statement",
        types="class_declaration struct_declaration interface_declaration enum_declaration record_declaration"
        " property_declaration indexer_declaration event_declaration",
        keywords="if for foreach while case catch",
        branches="binary_expression>&& binary_expression>|| binary_expression>?? conditional_expression"
        " switch_expression_arm",
        contexts=("class _ {%s}",),
    ),
    Language(
        "ruby",
        "rb rake",
        "tree_sitter_ruby.language",
        functions="method singleton_method",
        types="class module",
        keywords="if elsif unless for while until when rescue and or",
        branches="binary>&& binary>|| conditional in_clause",
        blocks="end",
        comment="#",
        contexts=("%s",),
    ),
    Language(
        "php",
        "php",
        "tree_sitter_php.language_php",
        functions="function_definition method_declaration",
        types="class_declaration interface_declaration trait_declaration enum_declaration",
        keywords="if elseif for foreach while case catch and or",
        branches="binary_expression>&& binary_expression>|| binary_expression>?? conditional_expression"
        " match_conditional_expression",
        comment=r"//|#(?!\[)",
        contexts=("<?php %s", "<?php class _ {%s}"),
    ),
)
_BY_EXTENSION = {extension: language for language in LANGUAGES for extension in language.extensions.split()}

# Programming languages without a grammar here: they have symbols, but none is known.
_OTHER_CODE = (
    "scala groovy swift m mm dart lua pl pm r R jl ex exs erl hs ml clj fs vb zig nim pyx pxd sh vue svelte cu f90"
)


def is_other_code(path: str) -> bool:
    """Return whether the file is in a programming language that has no grammar here."""
    return "." in path and path.rpartition(".")[2] in words(_OTHER_CODE)


def find_language(path: str) -> Language | None:
    """Return the language for the file's extension, or None if its symbols cannot be read."""
    _, dot, extension = path.rpartition(".")
    return _BY_EXTENSION.get(extension) if dot else None


def language_of(path: str) -> str | None:
    """Return the name of the file's language, or None if its symbols cannot be read."""
    language = find_language(path)
    return language.name if language else None


@cache
def words(text: str) -> frozenset[str]:
    """Split a list of words on spaces, into a set."""
    return frozenset(text.split())
