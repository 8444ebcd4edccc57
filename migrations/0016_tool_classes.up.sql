ALTER TABLE tools
    -- The highest class that any release has given the accepted definition; empty until it is classified again.
    ADD COLUMN held_category text NOT NULL DEFAULT '',
    ADD COLUMN held_severity text NOT NULL DEFAULT '',
    -- The definition for which the override was made; empty for the accepted one.
    ADD COLUMN override_hash text NOT NULL DEFAULT '';
