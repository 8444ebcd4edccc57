-- What the current refresh token was derived with, from the one that it replaced. Null for a connection's first token.
ALTER TABLE client_connections ADD COLUMN refresh_salt bytea;
CALL protect_table('client_connections', 'UPDATE (refresh_salt)');
