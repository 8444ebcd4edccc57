DROP TABLE config_changes;
DROP FUNCTION next_version CASCADE;
