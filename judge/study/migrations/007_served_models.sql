-- Verdicts are kept apart by the model that the server named, so the table gets a longer key.
DROP VIEW standing_verdicts;
ALTER TABLE verdicts RENAME TO pooled_verdicts;

CREATE TABLE verdicts (
    run_id TEXT NOT NULL REFERENCES runs ON UPDATE CASCADE ON DELETE CASCADE,
    judge TEXT NOT NULL,
    rubric TEXT NOT NULL,
    version TEXT NOT NULL,
    inputs_hash TEXT NOT NULL,
    served TEXT NOT NULL, -- empty where no server named a model
    status TEXT NOT NULL,
    level TEXT,
    body TEXT NOT NULL,   -- JSON: the Verdict
    from_version_3 INTEGER NOT NULL DEFAULT 0, -- its judge was shown less of the run than judges are now
    PRIMARY KEY (run_id, judge, rubric, version, inputs_hash, served)
);
INSERT INTO verdicts
SELECT run_id, judge, rubric, version, inputs_hash,
    CASE WHEN json_valid(body) THEN coalesce(json_extract(body, '$.served_model'), '') ELSE '' END,
    status, level, body, 1
FROM pooled_verdicts ORDER BY rowid;
DROP TABLE pooled_verdicts;
CREATE INDEX verdict_levels ON verdicts (run_id, inputs_hash, judge, rubric, version, served, status, level);

-- A verdict stands while its run is as the judge saw it. The others are kept, and stand again if the run returns.
CREATE VIEW standing_verdicts AS
SELECT verdicts.* FROM verdicts JOIN runs USING (run_id, inputs_hash);

-- The served model whose verdicts are shown: the one that gave the newest.
ALTER TABLE scorings ADD COLUMN served TEXT NOT NULL DEFAULT '';
UPDATE scorings SET served = newest.served
FROM (SELECT judge, rubric, version, served, max(rowid) FROM verdicts WHERE served != '' GROUP BY 1, 2, 3) AS newest
WHERE (scorings.judge, scorings.rubric, scorings.version) = (newest.judge, newest.rubric, newest.version);
