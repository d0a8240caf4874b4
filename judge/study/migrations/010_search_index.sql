-- A bitmap for each run, by which a search skips the runs that cannot match: see study/search_index.py.
-- A run that has no row is always read.
CREATE TABLE search_index (
    run_id TEXT PRIMARY KEY REFERENCES runs ON UPDATE CASCADE ON DELETE CASCADE,
    bits BLOB NOT NULL
);
DROP TABLE vocabularies;
