-- Numbers and dates. Their tasks have the labels "stated" (0) and "not stated" (1), and a stated
-- answer has a value: a decimal in the task's unit, or an ISO 8601 date that may be partial.
-- A value can identify a person, so each lies in a row that is erased with its note or example.

ALTER TABLE reviews ADD COLUMN value TEXT;
ALTER TABLE reviews ADD COLUMN suggested_value TEXT;
ALTER TABLE example_labels ADD COLUMN value TEXT;
ALTER TABLE example_labels ADD COLUMN verified_value TEXT;
ALTER TABLE predictions ADD COLUMN value TEXT;
-- JSON: the best few answers, each with its probability and the words that it was read from.
ALTER TABLE predictions ADD COLUMN candidates TEXT;
ALTER TABLE votes ADD COLUMN value TEXT;

ALTER TABLE stated ADD COLUMN value TEXT;
DROP TRIGGER note_read;
CREATE TRIGGER note_read AFTER UPDATE OF review_id ON items
WHEN old.review_id ISNULL AND new.review_id NOTNULL BEGIN
    REPLACE INTO stated (note_id, task_id, label, confidence, probabilities, value)
    SELECT note_id, task_id, label, confidence, probabilities, value FROM predictions
    WHERE note_id = new.note_id AND task_id = new.task_id;
END;

-- A frozen row outlives its note, and its value must not.
ALTER TABLE frozen ADD COLUMN value TEXT;
CREATE TRIGGER frozen_value_erased AFTER DELETE ON notes BEGIN
    UPDATE frozen SET value = NULL WHERE note_id = old.id;
END;

DROP VIEW note_states;
-- Each note and task as users may see them. A suggestion that is stale, or hidden by an audit,
-- is null here.
CREATE VIEW note_states AS
SELECT
    *,
    iif(shown, predicted, NULL) AS suggestion,
    iif(shown, predicted_value, NULL) AS suggested_value,
    iif(shown, sureness, NULL) AS confidence
FROM (
    SELECT
        i.note_id AS id, i.task_id, i.review_id, i.starter,
        n.key, n.text_id, n.patient, n.date, n.extra, n.flagged, n.comment,
        r.label AS review_label,
        r.value AS review_value,
        r.reviewer,
        ifnull(f.label, p.label) AS predicted,
        iif(f.note_id ISNULL, p.value, f.value) AS predicted_value,
        ifnull(f.confidence, p.confidence) AS sureness,
        -- No source's prompt has voted on it: none at all, or in a batch the lasting one first.
        ifnull(p.model, '') = '' OR i.review_id NOTNULL AND EXISTS (
            SELECT 1 FROM votes v JOIN seats s USING (prompt_id)
            WHERE v.note_id = i.note_id AND v.task_id = i.task_id AND position = 0
            AND s.task_id = i.task_id AND pool = 'lasting'
        ) AND EXISTS (SELECT 1 FROM example_labels WHERE task_id = i.task_id) AS unscored,
        f.note_id NOTNULL AS frozen,
        ifnull(f.sampled, 0) AND i.review_id ISNULL AS hidden,
        i.review_id NOTNULL OR iif(f.note_id ISNULL, NOT ifnull(p.stale, 1), NOT f.sampled) AS shown,
        CASE
            WHEN i.task_id IN (SELECT task_id FROM conditions)
                AND NOT (ifnull(f.sampled, 0) AND i.review_id ISNULL)
                AND EXISTS (SELECT 1 FROM ruled_out WHERE task_id = i.task_id AND note_id = i.note_id)
                THEN 'not applicable'
            WHEN i.review_id NOTNULL THEN 'reviewed'
            WHEN f.accepted AND NOT f.sampled THEN 'accepted'
            WHEN f.note_id NOTNULL THEN 'predicted'
            WHEN p.note_id ISNULL OR p.stale OR p.provisional THEN 'pending'
            WHEN p.failure NOTNULL THEN 'failed'
            ELSE 'predicted'
        END AS status
    FROM items i
    LEFT JOIN notes n ON n.id = i.note_id  -- left, so that a count need not read the notes
    LEFT JOIN reviews r ON r.id = i.review_id
    LEFT JOIN predictions p ON p.note_id = i.note_id AND p.task_id = i.task_id
    LEFT JOIN frozen f ON f.note_id = i.note_id AND f.task_id = i.task_id
);
