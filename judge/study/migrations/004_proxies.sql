-- Whether any of a judge's verdicts on a rubric is a proxy, so that no reader has to open verdicts to find out.
ALTER TABLE scorings ADD COLUMN proxy INTEGER NOT NULL DEFAULT 0;

UPDATE scorings SET proxy = 1 WHERE (judge, rubric, version) IN (
    SELECT judge, rubric, version FROM verdicts WHERE json_extract(body, '$.proxy')
);
