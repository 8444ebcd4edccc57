-- How an admin has set up OAuth to a server, apart from the tokens that it led to.
ALTER TABLE servers
    ADD COLUMN oauth_settings text NOT NULL DEFAULT '',
    ADD COLUMN sealed_oauth_client bytea;
