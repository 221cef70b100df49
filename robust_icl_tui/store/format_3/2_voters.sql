-- int32: where the few words that decided start and end. Empty where there are none.
ALTER TABLE evidence ADD COLUMN quote BLOB NOT NULL DEFAULT x'';
-- Why those words do not count as the thing asked about.
ALTER TABLE evidence ADD COLUMN reason TEXT NOT NULL DEFAULT '';

DROP TABLE sentence_embeddings;
