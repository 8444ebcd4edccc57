ALTER TABLE servers DROP COLUMN oauth_settings, DROP COLUMN sealed_oauth_client;
