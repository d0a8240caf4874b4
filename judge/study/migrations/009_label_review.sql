-- What a rater says after seeing the verdict is kept beside the first label, never in its place.
ALTER TABLE labels ADD COLUMN revised TEXT;
ALTER TABLE labels ADD COLUMN settled TEXT;
ALTER TABLE labels ADD COLUMN note TEXT;
ALTER TABLE labels ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;
-- Set on a rater's last answer, until they open a page that shows verdicts.
ALTER TABLE labels ADD COLUMN undoable INTEGER NOT NULL DEFAULT 0;

-- The logs that a rater has opened with their verdicts, and so can no longer label blind.
CREATE TABLE seen_logs (
    rater TEXT NOT NULL,
    log_hash TEXT NOT NULL,
    PRIMARY KEY (rater, log_hash)
);

-- Names that differ only in letter case are one rater. Of two labels for one run, the later becomes a correction.
CREATE TEMP TABLE merged AS
SELECT
    rowid AS id,
    first_value(rater) OVER (PARTITION BY lower(rater) ORDER BY rowid) AS rater,
    first_value(rowid) OVER (same_run ORDER BY label IS NULL, rowid) AS kept,
    first_value(label) OVER (same_run ORDER BY label IS NULL, rowid DESC) AS latest
FROM labels
WINDOW same_run AS (PARTITION BY run_id, rubric, lower(rater), log_hash);
DELETE FROM labels WHERE rowid IN (SELECT id FROM merged WHERE id != kept);
UPDATE labels SET rater = merged.rater, revised = nullif(latest, label) FROM merged WHERE labels.rowid = id;
DROP TABLE merged;
