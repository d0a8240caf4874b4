-- One narrow row a run, so that 100,000 of them can be read in a moment.
CREATE TABLE runs (
    run_id TEXT PRIMARY KEY,
    system TEXT NOT NULL,
    task_id TEXT NOT NULL,
    attempt TEXT,
    benchmark TEXT,
    repository TEXT,
    language TEXT,
    difficulty TEXT,
    format TEXT NOT NULL,
    model TEXT,
    resolved INTEGER,
    ended_by TEXT,
    origin TEXT NOT NULL,
    log_hash TEXT NOT NULL,
    inputs_hash TEXT NOT NULL, -- of all that a judge is shown: log, patch, issue, gold and outcome
    figures TEXT NOT NULL      -- JSON: records.figures
);
CREATE INDEX runs_by_system ON runs (system, task_id);

CREATE TABLE run_details (
    run_id TEXT PRIMARY KEY REFERENCES runs ON UPDATE CASCADE ON DELETE CASCADE,
    review TEXT NOT NULL,   -- JSON: the Review, without verdicts
    case_data BLOB NOT NULL -- zlib of JSON: the Case
);

CREATE TABLE judges (
    name TEXT PRIMARY KEY,
    identity TEXT NOT NULL UNIQUE -- JSON: the JudgeIdentity
);

CREATE TABLE rubrics (
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    definition TEXT NOT NULL, -- JSON: the Rubric
    PRIMARY KEY (name, version)
);

-- Which judge has rated which version of a rubric. The highest `turn` was scored with last.
CREATE TABLE scorings (
    judge TEXT NOT NULL REFERENCES judges,
    rubric TEXT NOT NULL,
    version TEXT NOT NULL,
    turn INTEGER NOT NULL,
    PRIMARY KEY (judge, rubric, version),
    FOREIGN KEY (rubric, version) REFERENCES rubrics
);

CREATE TABLE verdicts (
    run_id TEXT NOT NULL REFERENCES runs ON UPDATE CASCADE ON DELETE CASCADE,
    judge TEXT NOT NULL,
    rubric TEXT NOT NULL,
    version TEXT NOT NULL,
    inputs_hash TEXT NOT NULL,
    status TEXT NOT NULL,
    level TEXT,
    body TEXT NOT NULL, -- JSON: the Verdict
    PRIMARY KEY (run_id, judge, rubric, version, inputs_hash)
);
CREATE INDEX verdict_levels ON verdicts (run_id, judge, inputs_hash, rubric, version, status, level);

-- A verdict stands while its run is as the judge saw it. The others are kept, and stand again if the run returns.
CREATE VIEW standing_verdicts AS
SELECT verdicts.* FROM verdicts JOIN runs USING (run_id, inputs_hash);

-- Work that need not be done again: the `total` runs of one source, fully rated under one plan.
CREATE TABLE finished (
    stamp TEXT NOT NULL,
    plan TEXT NOT NULL,
    position INTEGER NOT NULL,
    total INTEGER NOT NULL,
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    PRIMARY KEY (stamp, plan, position)
) WITHOUT ROWID;
CREATE INDEX finished_by_run ON finished (run_id);
