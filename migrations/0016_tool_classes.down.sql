ALTER TABLE tools DROP COLUMN held_category, DROP COLUMN held_severity, DROP COLUMN override_hash;
