ALTER TABLE runs ADD COLUMN project TEXT;
ALTER TABLE runs ADD COLUMN started_at TEXT;
ALTER TABLE runs ADD COLUMN week TEXT;
ALTER TABLE runs ADD COLUMN harness_version TEXT;

-- The code that measured the run, and the folder of clones that it had. Where `measured_by` is null the facts are
-- outdated, so a release that adds facts sets it to null again.
ALTER TABLE runs ADD COLUMN measured_by TEXT;
ALTER TABLE runs ADD COLUMN repos TEXT;
CREATE INDEX outdated_runs ON runs (system) WHERE measured_by IS NULL;

-- Runs are paired by `task_key`. It is the task's id, with a suffix where that id stands for several tasks.
CREATE TABLE wordings (
    wording TEXT PRIMARY KEY,
    phrases BLOB NOT NULL -- the hashes of an issue's phrases: see study/task_keys.py
);
ALTER TABLE runs ADD COLUMN wording TEXT;
ALTER TABLE runs ADD COLUMN task_key TEXT;
UPDATE runs SET task_key = task_id;

-- A mark now says how its run was read, which tells a copy from a conflict without reading it again.
DELETE FROM finished;
ALTER TABLE finished ADD COLUMN reading TEXT;
