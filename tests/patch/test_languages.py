import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.patch.languages import language_of
from tests.builders import shell
from tests.patch.making import clone, diff, facts, fill, symbols
from tests.patch.samples import SAMPLES

BASES = {path: fill(sample.text, STEP=sample.plain, MORE="") for path, sample in SAMPLES.items()}
each_language = pytest.mark.parametrize("path", SAMPLES)


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repos")
    return {"repos": folder, "commit": clone(folder / "acme__shop", BASES)}


def branched(path, **options):
    return diff(path, BASES[path], fill(SAMPLES[path].text, STEP=SAMPLES[path].branched, MORE=""), **options)


def extended(path):
    return fill(SAMPLES[path].text, STEP=SAMPLES[path].plain, MORE=SAMPLES[path].more)


def test_the_samples_cover_twelve_languages():
    assert len({language_of(path) for path in SAMPLES}) == 12


@each_language
def test_a_changed_method_from_a_clone(path, repo):
    found = facts(branched(path), **repo)
    assert (symbols(found), found.complexity_delta, found.source) == ({SAMPLES[path].method: "changed"}, 2, "repo")


@each_language
def test_an_added_function_from_a_clone(path, repo):
    found = facts(diff(path, BASES[path], extended(path)), **repo)
    assert (symbols(found), found.complexity_delta) == ({SAMPLES[path].added: "added"}, 2)


@each_language
def test_a_changed_method_from_a_partial_view(path):
    shown = BASES[path].splitlines(keepends=True)[1:-3]
    view = shell(f"sed -n '2,{len(shown) + 1}p' {path}", "".join(shown))
    found = facts(branched(path), view)
    assert (symbols(found), found.complexity_delta) == ({SAMPLES[path].method: "changed"}, 2)
    assert found.source == "trajectory"


@each_language
@pytest.mark.parametrize("change", ["added", "removed"])
def test_a_whole_function_from_hunks(path, change):
    texts = (BASES[path], extended(path))[:: 1 if change == "added" else -1]
    found = facts(diff(path, *texts))
    [(name, how)] = symbols(found).items()
    assert f".{SAMPLES[path].added}".endswith(f".{name}")
    assert (how, found.complexity_delta) == (change, 2 if change == "added" else -2)


@each_language
def test_a_hunk_that_shows_no_function_is_unknown(path):
    found = facts(branched(path, headings=None))
    assert (found.changes[0].symbols, found.unplaced_hunks, found.complexity_delta) == (None, 1, 2)


@each_language
def test_a_heading_names_the_method(path):
    found = facts(branched(path, headings=r".*total[(<]"))
    assert [name.split(".")[-1] for name in symbols(found)] == ["total"]


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("a/m.py", "def f():\n    def g():\n        pass\n    class K:\n        x = 1\n", "f f.g f.K"),
        ("a/m.js", "A.prototype.b = function () {};\nconst o = {\n  c() {},\n  d: () => 1,\n};\n", "A.b c d"),
        ("a/m.js", "export default function () {\n  list.map((x) => x);\n}\n", "default"),
        ("a/m.ts", "interface I {\n  f(): void;\n}\nnamespace N {\n  export type T = 1;\n}\n", "I N N.T"),
        ("a/m.go", "package a\ntype (\n\tA struct{}\n\tB int\n)\n", "A B"),
        ("a/m.c", "typedef struct {\n  int x;\n} point;\nstruct other *p;\nint proto(void);\n", "point"),
        ("a/m.cpp", "A::~A() {}\nbool A::operator<(const A& o) {}\n", "A.~A A.operator<"),
        (
            "a/m.kt",
            "object O {\n    fun f() = 1\n}\nclass K {\n    constructor(x: Int) {}\n}\n",
            "O O.f K K.constructor",
        ),
        ("a/m.cs", "class A {\n  int P { get; }\n  public static A operator +(A a) {}\n}\n", "A A.P A.operator+"),
        ("a/m.cs", "class A {\n  int this[int i] => 1;\n}\n", "A A.this[]"),
        ("a/m.cs", "class A {\n  static implicit operator int(A a) => 1;\n}\n", "A A.operatorint"),
        (
            "a/m.cpp",
            "A::operator bool() const {}\nTEST(A, B) {}\nTEST(A, C) {}\n",
            "A.operatorbool TEST(A,B) TEST(A,C)",
        ),
        (
            "a/m.js",
            "A.prototype.b = function b() {};\nconst c = wrap(() => {\n  const d = e.map((x) => x);\n});\n",
            "A.b c",
        ),
        ("a/m.tsx", "export const Row = React.memo<P>((p) => {\n  return <b />;\n});\n", "Row"),
        ("a/m.go", "package a\ntype A = B\nvar h = func() {\n\tf := func() {}\n}\n", "A h"),
        ("a/m.kt", "class K {\n    val a = 1\n    val b: Int\n        get() = 2\n}\n", "K K.b"),
        ("a/m.kt", "interface S {\n    object O : S { fun g() = 1 }\n}\nclass K { fun f() {} }\n", "S S.O.g K.f"),
        ("a/m.rs", "with_io! {\n    pub fn spawn() {\n        go();\n    }\n}\n", "spawn"),
        ("a/m.rb", "class A\n  # Adds.\n  def b\n  end\nend\n", "A A.b"),
    ],
)
def test_names(path, text, names):
    assert [name.replace(" ", "") for name in symbols(facts(diff(path, None, text)))] == names.split()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a/m.cs", "class A {\n  /// OLD\n  void F() {}\n}\n"),
        ("a/m.rb", "class A\n  # OLD\n  def F\n  end\nend\n"),
    ],
)
def test_a_doc_comment_belongs_to_its_method(path, text):
    assert symbols(facts(diff(path, text, text.replace("OLD", "NEW")))) == {"A.F": "changed"}


@pytest.mark.parametrize(
    ("path", "text", "delta"),
    [
        ("a/I.java", "interface I {\n  int a();\n  default int b() { return 1; }\n}\n", 1),
        ("a/m.ts", "function f(a: string): void;\nfunction f(a: any) {}\n", 1),
        ("a/m.rs", "fn f() {\n    if let Some(a) = b && c {}\n    assert!(a && b);\n}\n", 4),
    ],
)
def test_complexity_counts_only_code_that_runs(path, text, delta):
    assert facts(diff(path, None, text)).complexity_delta == delta


@pytest.mark.parametrize(
    ("path", "heading", "lines", "found"),
    [
        ("a/m.cs", "", "     void F()\n     {\n+        Go();\n     }", {"F": "changed"}),
        ("a/m.ts", "function f() {", "+  useThing<T>({\n     a,\n   });", {"f": "changed"}),
        ("a/m.ts", "const Row = ({", "   a,\n+  b,", {"Row": "changed"}),
        ("a/m.js", "class A {", "   #hide() {\n+    go();\n   }", {"A.#hide": "changed"}),
        ("a/m.kt", "class A {", "     fun `adds up`() {\n+        go()\n     }", {"A.adds up": "changed"}),
        ("a/m.kt", "", " class A(\n+    b: Int,\n ) : B(),", {"A": "changed"}),
        ("a/m.py", "def f():", "     'a': f,\n+    'b': f,\n }", {}),
        ("a/A.java", "class A {", "-    void f() {\n-    }\n+void f(int a) {\n+}", {"A.f": "changed"}),
        ("a/A.java", "public void f() {", "       a();\n     }\n+    @Override public void g() {}", {"g": "added"}),
    ],
)
def test_idioms_in_a_hunk_alone(path, heading, lines, found):
    old, new = (sum(line[0] != sign for line in lines.split("\n")) for sign in "+-")
    measured = facts(f"--- a/{path}\n+++ b/{path}\n@@ -50,{old} +50,{new} @@ {heading}\n{lines}\n")
    assert (symbols(measured), measured.unplaced_hunks) == (found, 0)


def test_a_heading_far_above_deep_code_may_be_an_inner_function_that_has_ended():
    found = facts(f"--- a/a/m.py\n+++ b/a/m.py\n@@ -50 +50 @@ def key(a):\n-{' ' * 12}b = 1\n+{' ' * 12}b = 2\n")
    assert (found.symbols, found.unplaced_hunks) == ((), 1)


def test_other_languages_get_file_facts_and_no_zeros():
    patch = diff("src/Cart.scala", "val a = 1\n", "val a = 2\n")
    found = facts(patch, gold=patch)
    assert (found.added, found.changes[0].symbols, found.complexity_delta, found.source) == (1, None, None, None)
    assert (found.gold.file_recall, found.gold.symbol_recall) == (1, None)


@given(st.sampled_from(sorted(SAMPLES)), st.randoms(), st.integers(0, 3))
def test_a_scrambled_file_still_matches_itself(path, chance, context):
    lines = [*extended(path).splitlines(), "/*", "*/", '"""', "@", "", ")"]
    before, after = ("\n".join([*chance.sample(lines, 12), end]) + "\n" for end in ("a", "b"))
    patch = diff(path, before, after, context)
    found = facts(patch, gold=patch).gold
    assert (found.symbol_recall in (1, None), found.missed_symbols) == (True, ())
