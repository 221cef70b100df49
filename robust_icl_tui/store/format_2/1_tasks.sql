-- Several tasks in a project. Whatever a project of format 1 holds becomes task 1's.
--
-- Foreign keys cannot be turned off inside the migration's transaction, and dropping a table
-- deletes the rows that refer to it. So the old rows are first copied to tables without keys.

DROP VIEW note_states;
DROP TRIGGER pull_made;
DROP TRIGGER pull_rewarded;
DROP TRIGGER pull_withdrawn;
DROP TRIGGER sampled_note_erased;
CREATE TEMP TABLE old_pulls AS SELECT * FROM pulls;
CREATE TEMP TABLE old_votes AS SELECT * FROM votes;
CREATE TEMP TABLE old_predictions AS SELECT * FROM predictions;
CREATE TEMP TABLE old_reviews AS SELECT * FROM reviews;
CREATE TEMP TABLE old_seats AS SELECT * FROM seats;
CREATE TEMP TABLE old_trust AS SELECT * FROM trust;
CREATE TEMP TABLE old_findings AS SELECT * FROM findings;
CREATE TEMP TABLE old_frozen AS SELECT * FROM frozen;
CREATE TEMP TABLE old_audits AS SELECT * FROM audits;
DROP TABLE pulls;
DROP TABLE votes;
DROP TABLE predictions;
DROP TABLE reviews;
DROP TABLE seats;
DROP TABLE trust;
DROP TABLE findings;
DROP TABLE frozen;
DROP TABLE audits;

-- Each wording of each task. A task's last is in force.
ALTER TABLE tasks RENAME TO wordings;
ALTER TABLE wordings ADD COLUMN task_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE prompts RENAME COLUMN task_id TO wording_id;

-- The codebook. A task is retired, never deleted.
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,  -- heads its column
    position INTEGER NOT NULL,
    retired INTEGER NOT NULL DEFAULT 0,
    rules TEXT NOT NULL DEFAULT '{}'  -- JSON: what the codebook says of it, and no prompt shows
) STRICT;
INSERT INTO tasks (id, name, position) SELECT 1, 'label', 1 FROM wordings LIMIT 1;

-- The tasks' conditions as their rules imply them, through every link of a chain.
CREATE TABLE conditions (
    task_id INTEGER NOT NULL REFERENCES tasks,
    parent_id INTEGER NOT NULL REFERENCES tasks,
    labels TEXT NOT NULL,  -- JSON: the parent's labels under which the task applies
    PRIMARY KEY (task_id, parent_id)
) STRICT, WITHOUT ROWID;

-- The task that an event concerns. Null is the whole project.
ALTER TABLE events ADD COLUMN task_id INTEGER DEFAULT 1;
CREATE INDEX events_by_task ON events (kind, task_id);

-- A task's settings and standing, as JSON. `state` keeps what all tasks share.
CREATE TABLE task_state (
    task_id INTEGER NOT NULL REFERENCES tasks,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (task_id, key)
) STRICT, WITHOUT ROWID;
INSERT INTO task_state SELECT 1, * FROM state WHERE key IN ('settings', 'generation', 'weighing');
DELETE FROM state WHERE key IN ('settings', 'generation', 'weighing');

-- A source as an arm of one task's bandit. Triggers on `pulls` keep its three counts.
CREATE TABLE arms (
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    task_id INTEGER NOT NULL REFERENCES tasks,
    excluded INTEGER NOT NULL DEFAULT 0,
    pulls INTEGER NOT NULL DEFAULT 0,
    rewarded INTEGER NOT NULL DEFAULT 0,
    reward INTEGER NOT NULL DEFAULT 0,  -- in millionths, so that an undo is exact
    PRIMARY KEY (source_id, task_id)
) STRICT, WITHOUT ROWID;
INSERT INTO arms SELECT id, 1, excluded, pulls, rewarded, reward FROM sources;
ALTER TABLE sources DROP COLUMN excluded;
ALTER TABLE sources DROP COLUMN pulls;
ALTER TABLE sources DROP COLUMN rewarded;
ALTER TABLE sources DROP COLUMN reward;

-- An example's answer for a task.
CREATE TABLE example_labels (
    example_id INTEGER NOT NULL REFERENCES examples ON DELETE CASCADE,
    task_id INTEGER NOT NULL REFERENCES tasks,
    label INTEGER NOT NULL,  -- what the source said
    verified INTEGER,        -- what the user said
    dropped INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (example_id, task_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX example_labels_by_task ON example_labels (task_id);
INSERT INTO example_labels SELECT id, 1, label, verified, dropped FROM examples;
ALTER TABLE examples DROP COLUMN label;
ALTER TABLE examples DROP COLUMN verified;
ALTER TABLE examples DROP COLUMN dropped;

-- A note as one task's work. Triggers keep a row for every note and task.
CREATE TABLE items (
    note_id INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    task_id INTEGER NOT NULL REFERENCES tasks,
    review_id INTEGER,                   -- the review in force
    starter INTEGER NOT NULL DEFAULT 0,  -- picked to be labelled first, the highest first
    PRIMARY KEY (note_id, task_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX items_by_review ON items (task_id, review_id, starter DESC, note_id);
INSERT INTO items SELECT id, 1, review_id, starter FROM notes;
DROP INDEX notes_by_review;
ALTER TABLE notes DROP COLUMN review_id;
ALTER TABLE notes DROP COLUMN starter;
ALTER TABLE notes ADD COLUMN date TEXT NOT NULL DEFAULT '';  -- ISO 8601
CREATE TRIGGER note_added AFTER INSERT ON notes BEGIN
    INSERT INTO items (note_id, task_id) SELECT new.id, id FROM tasks;
END;
CREATE TRIGGER task_added AFTER INSERT ON tasks BEGIN
    INSERT INTO items (note_id, task_id) SELECT id, new.id FROM notes;
END;

CREATE TABLE reviews (
    id INTEGER PRIMARY KEY REFERENCES events,
    note_id INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    task_id INTEGER NOT NULL REFERENCES tasks,
    reviewer TEXT NOT NULL,
    kind TEXT NOT NULL,  -- how it arrived: visible, imported or audit
    label INTEGER,       -- null for "wrong" with no true label, and for "cannot tell"
    suggested INTEGER,   -- the suggestion that the reviewer saw
    belief TEXT,         -- with no label: each label's chance of being the true one
    fair INTEGER NOT NULL,  -- the note was not picked for being hard or likely
    undone INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX reviews_by_note ON reviews (note_id, task_id);
INSERT INTO reviews
SELECT r.id, note_id, 1, who, r.kind, label, suggested, belief, fair, undone
FROM old_reviews r JOIN events e ON e.id = r.id;

-- The standing prompts.
CREATE TABLE seats (
    task_id INTEGER NOT NULL REFERENCES tasks,
    pool TEXT NOT NULL,
    slot INTEGER NOT NULL,
    prompt_id INTEGER NOT NULL REFERENCES prompts ON DELETE CASCADE,
    PRIMARY KEY (task_id, pool, slot)
) STRICT;
INSERT INTO seats SELECT 1, * FROM old_seats;

-- A task's rows lie together: in the order of notes, each refit would rewrite every page.
CREATE TABLE predictions (
    note_id INTEGER NOT NULL,
    task_id INTEGER NOT NULL,
    model TEXT NOT NULL,  -- SHA-256 of the model's file
    label INTEGER,
    confidence REAL,
    probabilities BLOB,     -- float32, one a label
    committee_scores BLOB,  -- float32, the committee's share of them, to weigh again
    voter_labels TEXT NOT NULL,  -- JSON: what each other voter said
    revision INTEGER NOT NULL,   -- the last event that had been learned from
    spans TEXT NOT NULL,         -- JSON: the parts in which the model read the note
    part INTEGER NOT NULL,       -- the part that decided
    provisional INTEGER NOT NULL,
    failure TEXT,
    stale INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (task_id, note_id),
    FOREIGN KEY (note_id, task_id) REFERENCES items ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
INSERT INTO predictions
SELECT
    note_id, 1, model, label, confidence, probabilities, evidence,
    iif(voter_label ISNULL, '{}', json_object('embeddings', voter_label)),
    revision, spans, part, provisional, failure, stale
FROM old_predictions;

CREATE TABLE votes (
    note_id INTEGER NOT NULL,
    task_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    prompt_id INTEGER NOT NULL REFERENCES prompts ON DELETE CASCADE,
    label INTEGER NOT NULL,
    probability REAL NOT NULL,
    PRIMARY KEY (note_id, task_id, position),
    FOREIGN KEY (note_id, task_id) REFERENCES predictions (note_id, task_id) ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
CREATE INDEX votes_by_prompt ON votes (prompt_id);
INSERT INTO votes SELECT note_id, 1, position, prompt_id, label, probability FROM old_votes;

-- A pull has one reward column, so it cannot be rewarded twice.
CREATE TABLE pulls (
    note_id INTEGER NOT NULL,
    task_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    label INTEGER NOT NULL,
    reward INTEGER CHECK (reward BETWEEN 0 AND 1000000),
    PRIMARY KEY (note_id, task_id, position, source_id),
    FOREIGN KEY (note_id, task_id) REFERENCES predictions (note_id, task_id) ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
INSERT INTO pulls SELECT note_id, 1, position, source_id, label, reward FROM old_pulls;
CREATE TRIGGER pull_made AFTER INSERT ON pulls BEGIN
    UPDATE arms SET pulls = pulls + 1 WHERE source_id = new.source_id AND task_id = new.task_id;
END;
CREATE TRIGGER pull_rewarded AFTER UPDATE OF reward ON pulls BEGIN
    UPDATE arms SET
        rewarded = rewarded + (new.reward NOTNULL) - (old.reward NOTNULL),
        reward = reward + ifnull(new.reward, 0) - ifnull(old.reward, 0)
    WHERE source_id = new.source_id AND task_id = new.task_id;
END;
CREATE TRIGGER pull_withdrawn AFTER DELETE ON pulls BEGIN
    UPDATE arms SET
        pulls = pulls - 1,
        rewarded = rewarded - (old.reward NOTNULL),
        reward = reward - ifnull(old.reward, 0)
    WHERE source_id = old.source_id AND task_id = old.task_id;
END;

-- Each source's trust as reviews came in. A task's rows with the most reviews are in force.
CREATE TABLE trust (
    task_id INTEGER NOT NULL REFERENCES tasks,
    reviews INTEGER NOT NULL,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    trust REAL,
    low REAL,
    high REAL,
    pulls INTEGER NOT NULL,
    PRIMARY KEY (task_id, reviews, source_id)
) STRICT, WITHOUT ROWID;
INSERT INTO trust SELECT 1, * FROM old_trust;

-- What a task's last fit made of each source's labels.
CREATE TABLE findings (
    task_id INTEGER NOT NULL REFERENCES tasks,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    confusions TEXT NOT NULL,  -- JSON: true label, given label, share, whether it is systematic
    doubts BLOB NOT NULL,      -- (example id, doubt, likely label) records, most doubted first
    PRIMARY KEY (task_id, source_id)
) STRICT;
INSERT INTO findings SELECT 1, * FROM old_findings;

CREATE TABLE audits (
    id INTEGER PRIMARY KEY REFERENCES events,
    task_id INTEGER NOT NULL REFERENCES tasks,
    procedure TEXT NOT NULL,  -- the test by which it was planned, and is judged
    plan TEXT NOT NULL,       -- JSON: what was fixed before any answer was seen
    origin TEXT NOT NULL,     -- JSON: the model, wording, settings and prompts that it froze
    first_note INTEGER NOT NULL,
    last_note INTEGER NOT NULL,
    certificate TEXT,  -- JSON, once one is in force
    withdrawn INTEGER NOT NULL DEFAULT 0  -- kept, as another audit of its notes shares its risk
) STRICT;
INSERT INTO audits
SELECT
    id, 1, 'thresholds', plan,
    json_set(json_remove(origin, '$.task_id'), '$.wording_id', json_extract(origin, '$.task_id')),
    first_note, last_note, certificate, withdrawn
FROM old_audits;

-- The predictions that an audit holds still. A row outlives an erased note, or erasing the
-- audit's errors would improve its certificate.
CREATE TABLE frozen (
    note_id INTEGER NOT NULL,
    task_id INTEGER NOT NULL REFERENCES tasks,
    audit_id INTEGER NOT NULL REFERENCES audits ON DELETE CASCADE,
    draw INTEGER NOT NULL,  -- its place in the audit's random order
    label INTEGER NOT NULL,
    confidence REAL NOT NULL,
    sampled INTEGER NOT NULL DEFAULT 0,
    accepted INTEGER NOT NULL DEFAULT 0,
    lost INTEGER NOT NULL DEFAULT 0,  -- erased from the sample before it was found to be right
    PRIMARY KEY (note_id, task_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX frozen_by_audit ON frozen (audit_id, draw);
CREATE INDEX frozen_sample ON frozen (audit_id, draw) WHERE sampled;
INSERT INTO frozen
SELECT note_id, 1, audit_id, draw, label, confidence, sampled, accepted, lost FROM old_frozen;
CREATE TRIGGER sampled_note_erased BEFORE DELETE ON notes BEGIN
    UPDATE frozen SET lost = ifnull((
        SELECT max(r.label IS NOT frozen.label) FROM reviews r
        WHERE r.note_id = old.id AND r.task_id = frozen.task_id AND r.id > frozen.audit_id
        AND NOT (undone AND kind = 'audit')
    ), 1)
    WHERE note_id = old.id AND sampled;
END;

DROP TABLE old_pulls;
DROP TABLE old_votes;
DROP TABLE old_predictions;
DROP TABLE old_reviews;
DROP TABLE old_seats;
DROP TABLE old_trust;
DROP TABLE old_findings;
DROP TABLE old_frozen;
DROP TABLE old_audits;

-- The notes that a task does not apply to. A prediction that an audit hides rules nothing out.
CREATE VIEW ruled_out AS
SELECT c.task_id, i.note_id FROM conditions c
CROSS JOIN items i ON i.task_id = c.parent_id
LEFT JOIN reviews r ON r.id = i.review_id
LEFT JOIN predictions p ON p.note_id = i.note_id AND p.task_id = i.task_id
LEFT JOIN frozen f ON f.note_id = i.note_id AND f.task_id = i.task_id
WHERE CASE
    WHEN i.review_id NOTNULL THEN r.label
    WHEN f.note_id NOTNULL THEN iif(f.sampled, NULL, f.label)
    WHEN NOT (p.stale OR p.provisional) THEN p.label
END NOT IN (SELECT value FROM json_each(c.labels));

-- Each note and task as users may see them. A suggestion that is stale, or hidden by an audit,
-- is null here.
CREATE VIEW note_states AS
SELECT *, iif(shown, predicted, NULL) AS suggestion, iif(shown, sureness, NULL) AS confidence
FROM (
    SELECT
        i.note_id AS id, i.task_id, i.review_id, i.starter,
        n.key, n.text_id, n.patient, n.date, n.extra, n.flagged, n.comment,
        r.label AS review_label,
        r.reviewer,
        ifnull(f.label, p.label) AS predicted,
        ifnull(f.confidence, p.confidence) AS sureness,
        -- No source's prompt has voted on it: none at all, or in a batch the lasting one first.
        ifnull(p.model, '') = '' OR i.review_id NOTNULL AND EXISTS (
            SELECT 1 FROM votes v JOIN seats s USING (prompt_id)
            WHERE v.note_id = i.note_id AND v.task_id = i.task_id AND position = 0
            AND s.task_id = i.task_id AND pool = 'lasting'
        ) AS unscored,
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
