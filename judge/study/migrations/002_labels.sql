-- People's work outlives a removed system or a changed log, so `run_id` is no foreign key and `log_hash` is in the key.
CREATE TABLE labels (
    run_id TEXT NOT NULL,
    rubric TEXT NOT NULL,
    rater TEXT NOT NULL,
    log_hash TEXT NOT NULL,
    label TEXT,   -- a level, or several joined by |; null where the rater skipped the run
    draw INTEGER, -- the seed of the random order that offered the run; null where the rater chose it
    PRIMARY KEY (run_id, rubric, rater, log_hash)
);

CREATE TRIGGER labels_follow_runs AFTER UPDATE OF run_id ON runs WHEN old.run_id != new.run_id
BEGIN
    UPDATE OR REPLACE labels SET run_id = new.run_id WHERE run_id = old.run_id;
END;
