-- The distinct words of each run, by which a search skips the runs that cannot match: see study/vocabulary.py.
-- A run that has no row is always read.
CREATE TABLE vocabularies (
    run_id TEXT PRIMARY KEY REFERENCES runs ON UPDATE CASCADE ON DELETE CASCADE,
    words BLOB NOT NULL
);
