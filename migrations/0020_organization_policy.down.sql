DROP TABLE org_policy_versions;
