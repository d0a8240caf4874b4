"""Runs from logs as they lie on disk. The only code that knows log formats and tools by name."""

from judge.readers.discovery import Discovery, Reported, discover, read_runs
from judge.readers.loading import load, read_submission
from judge.readers.source import Source
from judge.readers.transcript import LogPart, ReaderTraits, Session, Transcript
