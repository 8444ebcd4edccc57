ALTER TABLE client_connections DROP COLUMN refresh_salt;
