DROP TABLE catalog_syncs, catalog_entries;
DROP FUNCTION as_operator;
