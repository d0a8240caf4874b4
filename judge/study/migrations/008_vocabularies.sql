-- The distinct words of each run. Migration 010 replaces this with the search index.
CREATE TABLE vocabularies (
    run_id TEXT PRIMARY KEY REFERENCES runs ON UPDATE CASCADE ON DELETE CASCADE,
    words BLOB NOT NULL
);
