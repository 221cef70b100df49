-- What a note had before an import corrected its patient or date, so that this can be taken back.
CREATE TABLE corrections (
    import_id INTEGER NOT NULL,  -- the import's event
    note_id INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    patient TEXT NOT NULL,
    date TEXT NOT NULL,
    extra TEXT NOT NULL,
    PRIMARY KEY (note_id, import_id)
) STRICT;
CREATE INDEX corrections_by_patient ON corrections (patient);

-- An erased patient's id must not live on beside a note that turned out to be another's.
CREATE TRIGGER forget_corrected_patient AFTER DELETE ON notes
WHEN old.patient != '' AND NOT EXISTS (SELECT 1 FROM notes WHERE patient = old.patient)
BEGIN
    DELETE FROM corrections WHERE patient = old.patient;
END;
