-- Conditions on numbers and dates, and checks between answers.

-- JSON: each test that the parent's value must pass, as an operator and a number or an ISO date.
ALTER TABLE conditions ADD COLUMN tests TEXT NOT NULL DEFAULT '[]';

DROP VIEW ruled_out;
-- The notes that a task does not apply to. A prediction that an audit hides rules nothing out,
-- and nor does a partial date that may lie on either side of a limit.
CREATE VIEW ruled_out AS
SELECT task_id, note_id FROM (
    SELECT
        c.task_id, i.note_id, c.labels, c.tests,
        CASE
            WHEN i.review_id NOTNULL THEN r.label
            WHEN f.note_id NOTNULL THEN iif(f.sampled, NULL, f.label)
            WHEN NOT (p.stale OR p.provisional) THEN p.label
        END AS label,
        CASE
            WHEN i.review_id NOTNULL THEN r.value
            WHEN f.note_id NOTNULL THEN iif(f.sampled, NULL, f.value)
            WHEN NOT (p.stale OR p.provisional) THEN p.value
        END AS given
    FROM conditions c
    CROSS JOIN items i ON i.task_id = c.parent_id
    LEFT JOIN reviews r ON r.id = i.review_id
    LEFT JOIN predictions p ON p.note_id = i.note_id AND p.task_id = i.task_id
    LEFT JOIN frozen f ON f.note_id = i.note_id AND f.task_id = i.task_id
)
WHERE label NOT IN (SELECT value FROM json_each(labels)) OR given NOTNULL AND EXISTS (
    SELECT 1 FROM (
        SELECT
            operator,
            bound,
            iif(is_date, substr(given || substr('0000-01-01', length(given) + 1), 1, 10), given + 0)
                AS low,
            iif(
                is_date,
                CASE length(given)
                    WHEN 4 THEN given || '-12-31'
                    WHEN 7 THEN date(given || '-01', '+1 month', '-1 day')
                    ELSE given
                END,
                given + 0
            ) AS high
        FROM (
            SELECT
                json_extract(t.value, '$[0]') AS operator,
                json_extract(t.value, '$[1]') AS bound,
                json_type(t.value, '$[1]') = 'text' AS is_date
            FROM json_each(tests) t
        )
    )
    WHERE NOT (
        operator IN ('<', '<=', '!=') AND low < bound
        OR operator IN ('>', '>=', '!=') AND high > bound
        OR operator IN ('=', '<=', '>=') AND bound BETWEEN low AND high
    )
);

-- Where a check put another answer in its place, JSON: the label, value and confidence that the
-- prediction was made with.
ALTER TABLE predictions ADD COLUMN overruled TEXT;
CREATE TRIGGER prediction_remade AFTER UPDATE OF probabilities ON predictions
WHEN new.overruled NOTNULL BEGIN
    UPDATE predictions SET overruled = NULL WHERE task_id = new.task_id AND note_id = new.note_id;
END;
