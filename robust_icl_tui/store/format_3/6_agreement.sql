ALTER TABLE second_opinions ADD COLUMN value TEXT;  -- a number or a date, as in reviews
