version: "2"
sql:
  - engine: postgresql
    schema: ../migrations
    queries: queries
    gen:
      go:
        package: db
        out: internal/db
        sql_package: pgx/v5
        initialisms: [id, url, http, ca]
        omit_unused_structs: true
        query_parameter_limit: 3
        overrides:
          - {db_type: uuid, go_type: github.com/google/uuid.UUID}
          - {db_type: uuid, nullable: true, go_type: {import: github.com/google/uuid, type: UUID, pointer: true}}
          - {db_type: timestamptz, go_type: time.Time}
          - {db_type: timestamptz, nullable: true, go_type: {import: time, type: Time, pointer: true}}
          - {db_type: pg_catalog.int4, go_type: {type: int}}
          - {db_type: member_role, go_type: github.com/toolgate/toolgate/internal/model.Role}
