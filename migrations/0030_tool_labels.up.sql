-- Those that a tool's record proposes, for workers. A tool has all three until it is next scanned.
ALTER TABLE tools ADD COLUMN labels text NOT NULL DEFAULT 'outbound private untrusted';
