-- One audit, for labels and values alike.

ALTER TABLE audit_units ADD COLUMN value TEXT;
ALTER TABLE audits DROP COLUMN first_note;
ALTER TABLE audits DROP COLUMN last_note;

-- An audit's rows outlive their notes, but their values do not.
DROP TRIGGER sampled_note_erased;
CREATE TRIGGER audited_note_erased BEFORE DELETE ON notes
WHEN EXISTS (SELECT 1 FROM frozen WHERE note_id = old.id)
    OR EXISTS (SELECT 1 FROM items WHERE note_id = old.id AND review_id NOTNULL)
BEGIN
    UPDATE frozen SET lost = ifnull((
        SELECT max(r.label IS NOT frozen.label OR r.value IS NOT frozen.value) FROM reviews r
        WHERE r.note_id = old.id AND r.task_id = frozen.task_id AND r.id > frozen.audit_id
        AND NOT (undone AND kind = 'audit')
    ), 1)
    WHERE note_id = old.id AND sampled;
    UPDATE audit_units SET value = NULL
    WHERE value NOTNULL AND old.id IN (SELECT j.value FROM json_each(notes) j);
END;

-- A claim about patients accepts no note.
UPDATE frozen SET accepted = 0
WHERE audit_id IN (SELECT id FROM audits WHERE json_extract(plan, '$.by') = 'patient');

-- What gave the frozen answers. Where no prompt is named, the language model had not voted.
UPDATE audits SET origin = json_insert(
    origin,
    '$.voters', json((
        SELECT json_group_array(DISTINCT j.key)
        FROM frozen JOIN predictions p USING (note_id, task_id), json_each(p.voter_labels) j
        WHERE audit_id = audits.id
    )),
    '$.voted', iif(json_array_length(origin, '$.prompts'), (
        SELECT count(DISTINCT note_id) FROM frozen JOIN votes USING (note_id, task_id)
        WHERE audit_id = audits.id
    ), 0),
    '$.notes', (SELECT count(*) FROM frozen WHERE audit_id = audits.id)
);

-- The rest carries over the audits of formats 1 and 2 that accepted notes by a threshold.

-- Format 1 kept a certificate that later answers had refuted.
CREATE TEMP TABLE refuted AS
SELECT id, task_id FROM (
    SELECT
        a.id, a.task_id, certificate,
        total(f.accepted AND i.review_id NOTNULL AND r.label IS NOT f.label) AS wrong,
        total(
            f.draw < json_extract(certificate, '$.audited')
            AND f.confidence >= json_extract(certificate, '$.threshold')
            AND iif(i.note_id ISNULL, f.lost, r.label IS NOT f.label)
        ) AS errors
    FROM audits a JOIN frozen f ON f.audit_id = a.id
    LEFT JOIN items i ON i.note_id = f.note_id AND i.task_id = f.task_id
    LEFT JOIN reviews r ON r.id = i.review_id
    WHERE procedure = 'thresholds' AND certificate NOTNULL
    GROUP BY a.id
) c
WHERE errors > json_extract(certificate, '$.audit_errors')
    OR wrong > json_extract(certificate, '$.max_error') * json_extract(certificate, '$.accepted') + 1e-9
    OR wrong AND json_extract(certificate, '$.floors') != '{}'
        AND NOT EXISTS (SELECT 1 FROM task_state WHERE key = 'judgement ' || c.id);
UPDATE audits SET certificate = NULL WHERE id IN (SELECT id FROM refuted);
UPDATE frozen SET accepted = 0 WHERE audit_id IN (SELECT id FROM refuted);
REPLACE INTO task_state
SELECT task_id, 'goal lapse', json_object(
    'reason', 'The certificate has lapsed: later answers refuted it. Its notes are no longer accepted.',
    'told', json('false')
) FROM refuted;
DROP TABLE refuted;
DELETE FROM task_state WHERE key GLOB 'judgement [0-9]*' OR key GLOB 'lapsed [0-9]*';

-- A task's latest uncertified audit goes on as its one audit. Any before it had lapsed, and end.
UPDATE audits SET withdrawn = 1
WHERE procedure = 'thresholds' AND certificate ISNULL AND EXISTS (
    SELECT 1 FROM audits later WHERE later.task_id = audits.task_id AND later.id > audits.id
    AND later.certificate ISNULL AND NOT later.withdrawn
);
-- The kth of these audits spent as much of the risk as k + 1 do now. One that was never judged
-- has spent none.
UPDATE audits SET plan = json_set(
    plan,
    '$.by', 'note', '$.label', NULL, '$.level', 0, '$.ratio', 0.35, '$.why', 'withdrawn',
    '$.answered', (
        SELECT count(*) FROM reviews r WHERE r.task_id = audits.task_id AND r.kind = 'audit'
        AND NOT undone AND audits.id = (
            SELECT max(id) FROM audits a WHERE a.task_id = r.task_id AND a.id < r.id
        )
    ),
    '$.drawn_for', json_array(0, (SELECT sum(sampled) FROM frozen WHERE audit_id = audits.id)),
    '$.attempt', json_extract(plan, '$.attempt') + CASE
        WHEN withdrawn OR certificate NOTNULL THEN 1
        WHEN EXISTS (
            SELECT 1 FROM events e
            WHERE kind = 'certify' AND e.id > audits.id AND e.task_id = audits.task_id
        ) THEN 2
        ELSE json_extract(plan, '$.attempt') > 1
    END
)
WHERE procedure = 'thresholds';
DELETE FROM frozen WHERE audit_id IN (SELECT id FROM audits WHERE withdrawn);

-- A certified audit awaits no more answers.
UPDATE frozen SET sampled = 0
WHERE audit_id IN (SELECT id FROM audits WHERE procedure = 'thresholds' AND certificate NOTNULL)
AND EXISTS (
    SELECT 1 FROM items i
    WHERE i.note_id = frozen.note_id AND i.task_id = frozen.task_id AND review_id ISNULL
);
UPDATE frozen SET draw = -1
WHERE NOT sampled AND audit_id IN (SELECT id FROM audits WHERE procedure = 'thresholds');
INSERT INTO audit_units (audit_id, unit, notes, label, place, drawn)
SELECT audit_id, note_id, json_array(note_id), label, nullif(draw, -1), sampled
FROM frozen JOIN audits a ON a.id = audit_id WHERE procedure = 'thresholds';

REPLACE INTO task_state
SELECT task_id, 'goal', json_object('level', 0, 'size', json_extract(plan, '$.drawn_for[1]'))
FROM audits WHERE procedure = 'thresholds' AND certificate ISNULL AND NOT withdrawn;
UPDATE audits SET procedure = 'sequential' WHERE certificate ISNULL;

-- A certificate stands as long as the answers under it are those that it has now.
UPDATE audits SET plan = json_set(plan, '$.certificate', json(certificate), '$.covered', json((
    SELECT json_group_array(note_id) FROM frozen WHERE audit_id = audits.id AND accepted
)))
WHERE procedure = 'thresholds';
CREATE VIEW certified_answers AS
SELECT a.id AS audit_id, f.note_id, iif(i.review_id ISNULL, -2, ifnull(r.label, -1)) AS label
FROM audits a JOIN frozen f ON f.audit_id = a.id
LEFT JOIN items i ON i.note_id = f.note_id AND i.task_id = f.task_id
LEFT JOIN reviews r ON r.id = i.review_id
WHERE procedure = 'thresholds' AND (
    f.sampled OR i.review_id NOTNULL AND r.label IS NOT f.label
    AND f.note_id IN (SELECT j.value FROM json_each(plan, '$.covered') j)
);
UPDATE audits SET plan = json_set(plan, '$.answers', json((
    SELECT json_group_array(json_array(note_id, label)) FROM certified_answers
    WHERE audit_id = audits.id
)))
WHERE procedure = 'thresholds';
