"""What a file is for, from its path."""

import re
from collections.abc import Iterable
from functools import lru_cache

from judge.patch.diff import Diff
from judge.patch.languages import language_of
from judge.records import FileRole

_TEMPORARY = re.compile(r"^(/(private/)?(var/)?tmp/|/var/folders/|/dev/|~/|\$\{?TMP)")
_LEFT_OVER = re.compile(r"(\.(bak\d*|backup|orig|original|rej|swp|tmp|temp|save)|~|(^|/)nohup\.out)$", re.IGNORECASE)
_GENERATED = re.compile(
    r"(^|/)(__pycache__|node_modules|site-packages|\.?venv|\.tox|\.gradle|\.(pytest|mypy|ruff)_cache|\.hypothesis"
    r"|[^/]+\.(egg|dist)-info|__generated__|generated-sources|htmlcov|CMakeFiles|_build)/"
    r"|(^|/)(bin|obj)/(Debug|Release)/|^(dist|target|vendor)/|(^|/)build/(lib[^/]*|classes|generated|reports|tmp|temp[^/]*|test-results)/"
    r"|/target/((test-)?classes|debug|release|surefire-reports|maven-[a-z]+)/"
    r"|\.(pyc|pyo|class|o|a|so|dll|exe|jar|whl|lock|lockfile|min\.js|min\.css|js\.map|css\.map|pb\.(go|cc|h))$"
    r"|(_pb2(_grpc)?\.pyi?|[._]generated(\.\w+){1,2}|\.(g|Designer)\.cs|_(parse|lex)tab\.py)$"
    r"|(^|/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|\.coverage|\.DS_Store)$"
)
_TEST_FOLDER = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|__snapshots__|testdata|test[-_](data|suite|utils)|testsuite|e2e"
    r"|(unit|integration|functional)[-_]?tests?|[\w.]+\.(Unit|Integration)?Tests?|Tests)/"
    r"|^(testing|specs?|t|cypress)/|(^|/)src/(\w+Test|testFixtures|it)/"
)
# Test frameworks ship production code in folders named like tests.
_SHIPPED_TEST_SUPPORT = re.compile(r"(^|/)(django/test|src/main/((?!src/)[^/]+/)*test|Lib/unittest)/")
_TEST_NAME = re.compile(
    r"^(test_.*\.(py|rb|c|cc|cpp|sh)|tests\.(py|rs)|test\.[cm]?[jt]s|conftest\.py)$|_(test|unittest)\.\w+$"
    r"|_tests\.rs$|_spec\.rb$|\.(test|spec)\.[cm]?[jt]sx?$|[a-z0-9]Tests?\.(java|kt|cs|php|scala|groovy|swift)$"
    r"|\.(snap|phpt|feature)$"
)
_CONFIG_NAME = re.compile(
    r"^(setup\.py|noxfile\.py|MANIFEST\.in|(GNUm|M)akefile(\.\w+)?|Dockerfile.*|CMakeLists\.txt|go\.(mod|work)"
    r"|(Gem|Rake|Pip|Jenkins)file|(.*[-_])?(requirements|constraints).*\.(txt|in)|BUILD|WORKSPACE|(gradle|mvn)w(\..*)?"
    r"|pom\.xml|build\.xml|(package|composer|[tj]sconfig.*)\.json|.*\.config\.[cm]?[jt]s|\..*)$"
    r"|\.(toml|ini|cfg|conf|gradle|gradle\.kts|cmake|bazel|csproj|sln|gemspec|iml|props|targets|mk|neon|xml\.dist)$"
    r"|^(meson\.build|configure\.ac|[Aa]pp\.config|appsettings(\.\w+)?\.json)$"
)
_CONFIG_FOLDER = re.compile(r"^(\.[^./][^/]*|gradle)/")
_SETTINGS = re.compile(r"\.(ya?ml|json|xml|properties)$")
_DOCS_NAME = re.compile(
    r"\.(md|mdx|markdown|rst|adoc|asciidoc|rdoc)$"
    r"|^(README|CHANGE(S|LOG)|Change[Ll]og|HISTORY|NEWS|LICEN[CS]E|NOTICE|AUTHORS|CONTRIBUT\w+|CREDITS|COPYING)([-_][\w.]+|\.txt)?$"
)
_DOCS_FOLDER = re.compile(
    r"^(docs?|documentation|examples?|samples|man|release[-_]?notes|changelogs?(\.d|_unreleased)?|\.changeset|news)/"
)
_SCRATCH_NAME = re.compile(
    r"^(repro(duc(e|er|tion))?|scratch)(?![a-z])|^Repro(duc(e|er|tion))?(?![a-z])|[-_]repro(duc(e|er|tion))?[._]"
)
_SCRATCH_AT_TOP = re.compile(
    # Whole words only: `template.py`, `runner.go` and `prefix.rb` are ordinary names.
    r"^(?i:tests?|debug|check|verify|validate|demo|example|try|tmp|temp|fix|patch|apply|edit|run|script|poc|bug|issue"
    r"|minimal|simple|quick|final|comprehensive|inspect|explore|investigate|analy[sz]e|trace|main\.java)(?![a-z])"
    r"|(?:(?<![A-Za-z])|(?<![A-Z])(?=[A-Z]))(?i:tests?|demo|debug|fix|summary|notes|output|check|bug|issue|example)"
    r"\d*\.\w+$"
)
_SCRATCH_FOLDER = re.compile(
    r"^((tmp|temp|scratch|debug)([-_][\w-]*)?|([\w-]+[-_])?repro(duc[a-z]+)?([-_][\w-]*)?"
    r"|test[-_](?!data|suite|utils)[\w-]+|(test|my_?)(app|proj(ect)?|pkg|site)\d*)/"
)
_OUTPUT = re.compile(r"\.(log|out|patch|diff|old|new|sqlite3?|db)$")
_TEST_AFFIX = re.compile(r"^test_|([._](test|spec)|Tests?)(?=\.\w+$)")
_ENTRY_POINTS = re.compile(r"^(__init__\.py|index\.\w+)$")


@lru_cache(maxsize=1024)
def file_role(path: str, *, new: bool = False) -> FileRole:
    """Return what a file is for: production, test, docs, config, generated or scratch.

    `path` is relative to the repository, or absolute if outside it. `new` says that the agent created the file.
    """
    folder, _, name = path.removeprefix("./").rpartition("/")
    path = f"{folder}/{name}" if folder or path.startswith("/") else name
    if _TEMPORARY.search(path) or _LEFT_OVER.search(path) or (new and path.startswith(("/", "../"))):
        return "scratch"
    if _GENERATED.search(path):
        return "generated"
    in_tests = _TEST_FOLDER.search(_SHIPPED_TEST_SUPPORT.sub("/", path))
    if new and (_SCRATCH_NAME.search(name) or (not in_tests and _is_scratch(path, name))):
        return "scratch"
    if in_tests or (_TEST_NAME.search(name) and (new or "src/main/" not in path)):
        return "test"
    return _role_outside_tests(path, name)


def patch_roles(patch: Diff, gold: Diff, *, rebuilt: bool = False) -> dict[str, FileRole]:
    """Return the role of each of the patch's files, going also by what both patches show of the project.

    A patch that was `rebuilt` from edits need not be a fix, so only the gold patch says where its code belongs.
    """
    in_gold = {file.path for file in gold.files}
    new = {file.path for file in patch.files if file.change in ("added", "copied")} - in_gold
    code = production_code(in_gold if rebuilt else {file.path for file in (*patch.files, *gold.files)} - new)
    return {it.path: new_file_role(it.path, code) if it.path in new else file_role(it.path) for it in patch.files}


def production_code(paths: Iterable[str]) -> set[str]:
    """Return those of a project's files that are production source code."""
    return {path for path in paths if language_of(path) and file_role(path) == "production"}


def new_file_role(path: str, code: set[str]) -> FileRole:
    """Return the role of a file that the agent created. `code` is the project's known production code.

    A file at the top is a module, or its test, unless its name says otherwise or all of that code is in folders.
    """
    if "/" in path or not language_of(path) or (code and all("/" in known for known in code)):
        return file_role(path, new=True)
    belongs = _TEST_AFFIX.sub("", path) in code or not (_SCRATCH_NAME.search(path) or _SCRATCH_AT_TOP.search(path))
    return file_role(path, new=not belongs)


def _is_scratch(path: str, name: str) -> bool:
    if _OUTPUT.search(name) or _SCRATCH_FOLDER.search(path):
        return True
    if path != name or _CONFIG_NAME.search(name) or _ENTRY_POINTS.search(name):
        return False
    # Go, C and C++ projects often keep their sources at the top; elsewhere a new top-level file is rarely the product.
    if language_of(name) in ("go", "c", "cpp"):
        return bool(_SCRATCH_AT_TOP.match(name)) and not name.endswith("_test.go")
    return bool(_SCRATCH_AT_TOP.search(name)) or not _DOCS_NAME.search(name)


def _role_outside_tests(path: str, name: str) -> FileRole:
    if _DOCS_FOLDER.search(path) or _DOCS_NAME.search(name):
        return "docs"
    if _CONFIG_NAME.search(name) or _CONFIG_FOLDER.search(path) or (path == name and _SETTINGS.search(name)):
        return "config"
    return "production"
