-- Who saw the server list two different tools under this name; empty while nobody has.
ALTER TABLE tools ADD COLUMN clash text NOT NULL DEFAULT '' CHECK (clash IN ('', 'scanned', 'relayed'));
