DROP POLICY tenant ON users;
DROP TABLE api_tokens, invitations, members, organizations, login_failures, logins, users;
DROP DOMAIN member_role;
