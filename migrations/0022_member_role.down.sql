-- This fails while anything has the role. No older role is as weak, and nobody is to be removed unasked.
ALTER DOMAIN member_role DROP CONSTRAINT member_role_check;
ALTER DOMAIN member_role ADD CONSTRAINT member_role_check CHECK (VALUE IN ('viewer', 'approver', 'admin', 'owner'));
