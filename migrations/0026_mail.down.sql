ALTER TABLE users DROP COLUMN approval_mail;
ALTER TABLE invitations DROP COLUMN mail, DROP COLUMN mail_token_hash;
DROP TABLE account_links, mail_queue;
