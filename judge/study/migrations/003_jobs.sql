-- Runs that the service has accepted and not yet reviewed. A row goes once its review is stored.
CREATE TABLE jobs (
    ticket INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused, so finishing a job cannot drop its newer self
    run_id TEXT NOT NULL UNIQUE,
    error TEXT,            -- why the run gave no review; null while it waits
    run_data BLOB NOT NULL -- zlib of JSON: the Run, already redacted
);
CREATE INDEX jobs_by_state ON jobs (error, ticket, run_id);

CREATE INDEX runs_by_task ON runs (task_id, system);

-- A search reads this index alone, and so parses no review.
ALTER TABLE run_details ADD COLUMN changed TEXT AS (json_extract(review, '$.patch.files', '$.patch.symbols'));
CREATE INDEX changed_code ON run_details (run_id, changed);
