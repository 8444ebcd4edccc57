-- The role stays: other databases of the cluster may use it.
DROP PROCEDURE protect_table;
DROP FUNCTION in_directory, scoped_org;
