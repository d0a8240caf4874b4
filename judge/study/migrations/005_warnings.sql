-- Summing up warnings reads this index alone, and so parses no review.
ALTER TABLE run_details ADD COLUMN warnings TEXT AS (json_extract(review, '$.warnings'));
CREATE INDEX warned_runs ON run_details (run_id, warnings) WHERE warnings != '[]';

-- What the last scoring of a path could not use: a `log` that gave no run, or a `tasks` file that matched none.
CREATE TABLE skipped_inputs (
    kind TEXT NOT NULL,
    place TEXT NOT NULL,
    system TEXT, -- null where the file lies in no system's folder
    cause TEXT NOT NULL
);
