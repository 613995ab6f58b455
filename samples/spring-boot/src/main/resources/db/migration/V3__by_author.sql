-- This moves rows and commits as it goes, so the .conf file keeps it out of a transaction.
ALTER TABLE note DISTRIBUTED BY HASH(author);
