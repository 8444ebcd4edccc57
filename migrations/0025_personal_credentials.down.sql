-- Such servers are switched off, or everyone would call them with the credential that was meant for scans.
ALTER TABLE servers NO FORCE ROW LEVEL SECURITY;
UPDATE servers SET enabled = false WHERE credentials = 'per_person';
ALTER TABLE servers FORCE ROW LEVEL SECURITY, DROP COLUMN credentials;
DROP TABLE personal_credentials;
