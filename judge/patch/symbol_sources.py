"""Find the best source for each changed file, and place the patch and the gold patch in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path

from judge.patch.base_file import Base
from judge.patch.diff import FileDiff, Hunk
from judge.patch.languages import find_language
from judge.patch.outline.client import ParserError
from judge.patch.rebuild import find_excerpts, rebuild
from judge.patch.repos import RepositoryError, read_files
from judge.patch.symbols import ChangedSymbol, Placement, place_hunks
from judge.records import Action, FileRole, Run, SourceKind

MAX_FILES = 300


@dataclass(eq=False)
class ChangedFile:
    """One file of a patch. It has no placement when its symbols cannot be read."""

    diff: FileDiff
    role: FileRole
    placement: Placement | None = None
    source: SourceKind | None = None

    @property
    def parts(self) -> tuple[ChangedSymbol, ...]:
        """The changed symbols, and the changed blocks whose symbol is unknown."""
        return self.placement.parts if self.placement else ()

    @property
    def has_symbols(self) -> bool:
        """Whether this is source code with a grammar here, and neither scratch nor generated."""
        is_code = find_language(self.diff.path) is not None and not self.diff.binary
        return is_code and self.role not in ("scratch", "generated")

    @property
    def is_whole_in_patch(self) -> bool:
        return self.diff.change in ("added", "removed")


def place_files(
    patch: list[ChangedFile], gold: list[ChangedFile], run: Run, actions: Sequence[Action], repos: Path | None
) -> list[str]:
    """Give each file its placement and source. Returns warnings."""
    placer = _Placer(run, actions)
    by_base: dict[str, list[ChangedFile]] = {}
    for files in (patch, gold):
        code = sorted((file for file in files if file.has_symbols), key=lambda file: file.role != "production")
        if len(code) > MAX_FILES:
            placer.warnings.append(f"Symbols were read in {MAX_FILES} of a patch's {len(code)} source files.")
        for file in code[:MAX_FILES]:
            if not file.diff.hunks:
                file.placement = Placement()
            elif file.is_whole_in_patch:
                placer.place_whole(file)
            else:
                by_base.setdefault(file.diff.base_path, []).append(file)
    texts = placer.read_clone(repos, list(by_base)) if repos and by_base else {}
    for path, files in by_base.items():
        left = [file for file in files if not (path in texts and placer.place_in_text(file, texts[path]))]
        while left:
            left = placer.place_in_views(path, left, is_agents=left[0] in patch)
    return list(dict.fromkeys(placer.warnings))


class _Placer:
    def __init__(self, run: Run, actions: Sequence[Action]) -> None:
        self.run, self.actions = run, actions
        self.revision = "the base commit" if run.task.base_commit else "HEAD, and the task names no base commit"
        self.warnings: list[str] = []

    def read_clone(self, repos: Path, paths: list[str]) -> dict[str, str]:
        try:
            texts = read_files(repos, self.run.task, paths)
        except RepositoryError as error:
            self.warnings.append(f"No source was read from --repos: {error}.")
            return {}
        self.warnings += [f"{path} is not in the clone at {self.revision}." for path in paths if path not in texts]
        return texts

    def place_whole(self, file: ChangedFile) -> None:
        base = Base()
        hunks = base.fit(file.diff.hunks)
        base.whole = True
        self._place(file, base, hunks, "hunks")

    def place_in_text(self, file: ChangedFile, text: str) -> bool:
        base = Base(dict(enumerate(text.removesuffix("\n").split("\n") if text else [], 1)), whole=True)
        hunks = base.fit(file.diff.hunks)
        if hunks:
            self._place(file, base, hunks, "repo")
        else:
            self.warnings.append(f"A patch does not match {file.diff.base_path} at {self.revision}.")
        return bool(hunks)

    def place_in_views(self, path: str, files: list[ChangedFile], is_agents: bool) -> list[ChangedFile]:
        """Place the first file, with those that agree with it about the base. Returns the others."""
        base = Base()
        excerpts = find_excerpts(self.run, self.actions, path)
        first_change = files[0].diff.hunks[0].old_start if is_agents else inf
        fitted = {}
        for file in files:
            if (hunks := base.fit(file.diff.hunks)) or file is files[0]:
                fitted[file] = hunks
                excerpts = rebuild(base, excerpts, first_change)
        for file, hunks in fitted.items():
            self._place(file, base, hunks, base.source_of(hunks or ()))
        return [file for file in files if file not in fitted]

    def _place(self, file: ChangedFile, base: Base, hunks: Sequence[Hunk] | None, source: SourceKind) -> None:
        language = find_language(file.diff.path)
        assert language
        try:
            if not hunks:
                raise ParserError("its hunks overlap")
            file.placement, file.source = place_hunks(language, base, hunks), source
        except ParserError as error:
            self.warnings.append(f"The symbols of {file.diff.path} are unknown: {error}.")
