-- For a number or a date: the words that a prompt gives as an example's answer.
ALTER TABLE shots ADD COLUMN answer TEXT;

-- `auto` draws its prompts anew, as their examples are now cut to their passages.
DELETE FROM seats WHERE prompt_id IN (SELECT id FROM prompts WHERE role != 'plain');

-- A model is known by its hash alone. Format 2 put "+2" after that of some families, to set
-- aside the scores that format 1 had stored for them.
DELETE FROM scores WHERE model || '+2' IN (SELECT json_extract(value, '$') FROM state WHERE key = 'fingerprint');
UPDATE OR REPLACE scores SET model = substr(model, 1, 64) WHERE model LIKE '%+2';
UPDATE OR REPLACE model_states SET model = substr(model, 1, 64) WHERE model LIKE '%+2';
UPDATE predictions SET model = substr(model, 1, 64) WHERE model LIKE '%+2';
UPDATE state SET value = replace(value, '+2"', '"') WHERE key = 'fingerprint';
