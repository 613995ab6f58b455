ALTER TABLE note ADD COLUMN version integer NOT NULL DEFAULT 0;
CREATE INDEX note_author ON note (author);
