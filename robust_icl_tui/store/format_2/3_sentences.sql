-- The embeddings of sentences. One that several texts have is kept with one of them, and is made
-- again if that text is erased.
CREATE TABLE sentence_embeddings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text_id INTEGER NOT NULL REFERENCES texts ON DELETE CASCADE,
    embedder TEXT NOT NULL,
    digests BLOB NOT NULL,  -- eight bytes a sentence
    vectors BLOB NOT NULL   -- int8, a row a sentence
) STRICT;
CREATE INDEX sentence_embeddings_by_text ON sentence_embeddings (text_id);

-- The sentences that speak most for a note's label, by the last fit. Keyed as `predictions` is.
CREATE TABLE evidence (
    note_id INTEGER NOT NULL,
    task_id INTEGER NOT NULL,
    label INTEGER NOT NULL,
    spans BLOB NOT NULL,  -- int32: where each starts and ends, the best first
    PRIMARY KEY (task_id, note_id),
    FOREIGN KEY (note_id, task_id) REFERENCES items ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

-- The sentence that a reviewer pointed at.
CREATE TABLE pointers (
    note_id INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    task_id INTEGER NOT NULL REFERENCES tasks,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    PRIMARY KEY (note_id, task_id)
) STRICT, WITHOUT ROWID;
