ALTER DOMAIN member_role DROP CONSTRAINT member_role_check;
ALTER DOMAIN member_role ADD CONSTRAINT member_role_check CHECK (VALUE IN ('member', 'viewer', 'approver', 'admin', 'owner'));
