-- Format 1 of the project file. Later formats are migrations on top of it: this file stays as it is.
-- A label is an index into the task's labels, or into a note's own choices.
-- Ids are never reused, so the log cannot come to name another row after an erasure.

-- Settings, the model's name and the order of the user's columns, as JSON.
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

-- All that happened, in order. It names texts, notes and sources by id only.
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    who TEXT NOT NULL,
    kind TEXT NOT NULL,
    data TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_kind ON events (kind);
CREATE TRIGGER events_unchanged BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER events_kept BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

-- Each wording of the task. The last is in force.
CREATE TABLE tasks (id INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT;

-- The only table that holds the text of notes and examples.
CREATE TABLE texts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    exact BLOB NOT NULL UNIQUE,  -- hash of the content
    digest BLOB NOT NULL,        -- hash that ignores case and spacing
    size INTEGER NOT NULL,
    content TEXT NOT NULL
) STRICT;
CREATE INDEX texts_by_digest ON texts (digest);

CREATE TABLE embeddings (
    text_id INTEGER NOT NULL REFERENCES texts ON DELETE CASCADE,
    embedder TEXT NOT NULL,
    parts INTEGER NOT NULL,
    vector BLOB NOT NULL,  -- float16
    PRIMARY KEY (text_id, embedder)
) STRICT;

-- A source is also an arm of the bandit. Triggers on `pulls` keep its three counts.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    excluded INTEGER NOT NULL DEFAULT 0,
    pulls INTEGER NOT NULL DEFAULT 0,
    rewarded INTEGER NOT NULL DEFAULT 0,
    reward INTEGER NOT NULL DEFAULT 0  -- in millionths, so that an undo is exact
) STRICT;

CREATE TABLE examples (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    key TEXT NOT NULL,  -- the user's id
    text_id INTEGER NOT NULL REFERENCES texts,
    patient TEXT NOT NULL,
    label INTEGER NOT NULL,  -- what the source said
    verified INTEGER,        -- what the user said
    dropped INTEGER NOT NULL DEFAULT 0,
    UNIQUE (source_id, key)
) STRICT;
CREATE INDEX examples_by_text ON examples (text_id);

CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    text_id INTEGER NOT NULL REFERENCES texts,
    patient TEXT NOT NULL,
    extra TEXT NOT NULL,  -- the user's other columns, as JSON
    review_id INTEGER,    -- the review in force
    skipped INTEGER NOT NULL DEFAULT 0,  -- the event that sent it to the back of the queue
    starter INTEGER NOT NULL DEFAULT 0,  -- picked to be labelled first, the highest first
    flagged INTEGER NOT NULL DEFAULT 0,
    comment TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX notes_by_text ON notes (text_id);
CREATE INDEX notes_by_patient ON notes (patient);
CREATE INDEX notes_by_review ON notes (review_id, skipped, starter DESC, id);

CREATE TABLE reviews (
    id INTEGER PRIMARY KEY REFERENCES events,
    note_id INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    kind TEXT NOT NULL CHECK (kind IN ('visible', 'imported', 'audit')),
    label INTEGER,      -- null for "wrong" with no true label, and for "cannot tell"
    suggested INTEGER,  -- the suggestion that the reviewer saw
    belief TEXT,        -- with no label: each label's chance of being the true one
    fair INTEGER NOT NULL,  -- the note was not picked for being hard
    undone INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX reviews_by_note ON reviews (note_id);

CREATE TABLE prompts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recipe BLOB NOT NULL UNIQUE,  -- hash of the ids below
    task_id INTEGER NOT NULL REFERENCES tasks,
    source_id INTEGER REFERENCES sources ON DELETE CASCADE  -- the source it was drawn for
) STRICT;

-- A prompt's examples, in order. Each is a source's example or a reviewed note.
CREATE TABLE shots (
    prompt_id INTEGER NOT NULL REFERENCES prompts ON DELETE CASCADE,
    position INTEGER NOT NULL,
    text_id INTEGER NOT NULL REFERENCES texts,
    label INTEGER NOT NULL,
    example_id INTEGER REFERENCES examples,
    note_id INTEGER REFERENCES notes,
    PRIMARY KEY (prompt_id, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX shots_by_text ON shots (text_id);
CREATE INDEX shots_by_example ON shots (example_id);
CREATE INDEX shots_by_note ON shots (note_id);

-- The standing prompts.
CREATE TABLE seats (
    pool TEXT NOT NULL,
    slot INTEGER NOT NULL,
    prompt_id INTEGER NOT NULL REFERENCES prompts ON DELETE CASCADE,
    PRIMARY KEY (pool, slot)
) STRICT;

CREATE TABLE scores (
    prompt_id INTEGER NOT NULL REFERENCES prompts ON DELETE CASCADE,
    text_id INTEGER NOT NULL REFERENCES texts ON DELETE CASCADE,
    model TEXT NOT NULL,
    spans TEXT NOT NULL,      -- where each part starts and ends
    log_probs BLOB NOT NULL,  -- float32, parts by labels
    PRIMARY KEY (prompt_id, text_id, model)
) STRICT, WITHOUT ROWID;
CREATE INDEX scores_by_text ON scores (text_id);

CREATE TABLE predictions (
    note_id INTEGER PRIMARY KEY REFERENCES notes ON DELETE CASCADE,
    model TEXT NOT NULL,  -- SHA-256 of the model's file
    label INTEGER,
    confidence REAL,
    probabilities BLOB,  -- float32, one a label
    evidence BLOB,       -- float32, the committee's share of them, to recombine under new trust
    voter_label INTEGER,
    revision INTEGER NOT NULL,  -- the last event that had been learned from
    spans TEXT NOT NULL,
    part INTEGER NOT NULL,  -- the part that decided
    provisional INTEGER NOT NULL,
    failure TEXT,
    stale INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE votes (
    note_id INTEGER NOT NULL REFERENCES predictions ON DELETE CASCADE,
    position INTEGER NOT NULL,
    prompt_id INTEGER NOT NULL REFERENCES prompts ON DELETE CASCADE,
    label INTEGER NOT NULL,
    probability REAL NOT NULL,
    PRIMARY KEY (note_id, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX votes_by_prompt ON votes (prompt_id);

-- A pull has one reward column, so it cannot be rewarded twice.
CREATE TABLE pulls (
    note_id INTEGER NOT NULL REFERENCES predictions ON DELETE CASCADE,
    position INTEGER NOT NULL,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    label INTEGER NOT NULL,
    reward INTEGER CHECK (reward BETWEEN 0 AND 1000000),
    PRIMARY KEY (note_id, position, source_id)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER pull_made AFTER INSERT ON pulls BEGIN
    UPDATE sources SET pulls = pulls + 1 WHERE id = new.source_id;
END;
CREATE TRIGGER pull_rewarded AFTER UPDATE OF reward ON pulls BEGIN
    UPDATE sources SET
        rewarded = rewarded + (new.reward NOTNULL) - (old.reward NOTNULL),
        reward = reward + ifnull(new.reward, 0) - ifnull(old.reward, 0)
    WHERE id = new.source_id;
END;
CREATE TRIGGER pull_withdrawn AFTER DELETE ON pulls BEGIN
    UPDATE sources SET
        pulls = pulls - 1,
        rewarded = rewarded - (old.reward NOTNULL),
        reward = reward - ifnull(old.reward, 0)
    WHERE id = old.source_id;
END;

-- Each source's trust as reviews came in. The rows with the most reviews are in force.
CREATE TABLE trust (
    reviews INTEGER NOT NULL,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    trust REAL,
    low REAL,
    high REAL,
    pulls INTEGER NOT NULL,
    PRIMARY KEY (reviews, source_id)
) STRICT, WITHOUT ROWID;

-- What the last fit made of each source's labels.
CREATE TABLE findings (
    source_id INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    confusions TEXT NOT NULL,  -- JSON: true label, given label, share, whether it is systematic
    doubts BLOB NOT NULL       -- (example id, doubt, likely label) records, most doubted first
) STRICT;

CREATE TABLE audits (
    id INTEGER PRIMARY KEY REFERENCES events,
    plan TEXT NOT NULL,    -- JSON: what was fixed before any answer was seen
    origin TEXT NOT NULL,  -- JSON: the model, task, settings and prompts that it froze
    first_note INTEGER NOT NULL,
    last_note INTEGER NOT NULL,
    certificate TEXT,      -- JSON, once one is in force
    withdrawn INTEGER NOT NULL DEFAULT 0  -- kept, as another audit of its notes shares its risk
) STRICT;

-- The predictions that an audit holds still. A row outlives an erased note, or erasing the
-- audit's errors would improve its certificate.
CREATE TABLE frozen (
    note_id INTEGER PRIMARY KEY,
    audit_id INTEGER NOT NULL REFERENCES audits ON DELETE CASCADE,
    draw INTEGER NOT NULL,  -- its place in the audit's random order
    label INTEGER NOT NULL,
    confidence REAL NOT NULL,
    sampled INTEGER NOT NULL DEFAULT 0,
    accepted INTEGER NOT NULL DEFAULT 0,
    lost INTEGER NOT NULL DEFAULT 0  -- erased from the sample before it was found to be right
) STRICT;
CREATE INDEX frozen_by_audit ON frozen (audit_id, draw);
CREATE INDEX frozen_sample ON frozen (audit_id, draw) WHERE sampled;
CREATE TRIGGER sampled_note_erased BEFORE DELETE ON notes BEGIN
    UPDATE frozen SET lost = ifnull((
        SELECT max(r.label IS NOT frozen.label) FROM reviews r
        WHERE r.note_id = old.id AND r.id > frozen.audit_id AND NOT (undone AND kind = 'audit')
    ), 1)
    WHERE note_id = old.id AND sampled;
END;

-- Each note as users may see it. A suggestion that is stale, or hidden by an audit, is null here.
CREATE VIEW note_states AS
SELECT *, iif(shown, predicted, NULL) AS suggestion, iif(shown, sureness, NULL) AS confidence
FROM (
    SELECT
        n.*,
        r.label AS review_label,
        ifnull(f.label, p.label) AS predicted,
        ifnull(f.confidence, p.confidence) AS sureness,
        p.note_id ISNULL AS unscored,
        f.note_id NOTNULL AS frozen,
        ifnull(f.sampled, 0) AND n.review_id ISNULL AS hidden,
        n.review_id NOTNULL OR iif(f.note_id ISNULL, NOT ifnull(p.stale, 1), NOT f.sampled) AS shown,
        CASE
            WHEN n.review_id NOTNULL THEN 'reviewed'
            WHEN f.accepted AND NOT f.sampled THEN 'accepted'
            WHEN f.note_id NOTNULL THEN 'predicted'
            WHEN p.note_id ISNULL OR p.stale OR p.provisional THEN 'pending'
            WHEN p.failure NOTNULL THEN 'failed'
            ELSE 'predicted'
        END AS status
    FROM notes n
    LEFT JOIN reviews r ON r.id = n.review_id
    LEFT JOIN predictions p ON p.note_id = n.id
    LEFT JOIN frozen f ON f.note_id = n.id
);
