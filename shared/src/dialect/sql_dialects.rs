//! The SQL of all dialects.

use super::Feature::*;
use super::column_types::*;
use super::features::FeatureSet;
use super::{CLOB_LENGTH, DialectId, Qualification, SqlDialect, Template};
use crate::sql::Syntax;

impl DialectId {
    pub fn get_dialect(self) -> &'static SqlDialect {
        match self {
            Self::Db2 => &DB2,
            Self::Derby => &DERBY,
            Self::Firebird => &FIREBIRD,
            Self::Generic => &GENERIC,
            Self::Greenplum => &GREENPLUM,
            Self::H2 => &H2,
            Self::Hive => &HIVE,
            Self::Hsqldb => &HSQLDB,
            Self::Informix => &INFORMIX,
            Self::MonetDb => &MONETDB,
            Self::MySql => &MYSQL,
            Self::Netezza => &NETEZZA,
            Self::Oracle => &ORACLE,
            Self::Postgres => &POSTGRES,
            Self::Redshift => &REDSHIFT,
            Self::Snowflake => &SNOWFLAKE,
            Self::Sqlite => &SQLITE,
            Self::SqlServer => &SQL_SERVER,
            Self::SqlServerNative => &SQL_SERVER_NATIVE,
            Self::Sybase => &SYBASE,
            Self::Teradata => &TERADATA,
            Self::Vertica => &VERTICA,
        }
    }
}

/// What a dialect has unless it says otherwise.
const BASE: SqlDialect = SqlDialect {
    syntax: Syntax::Standard,
    identifier_quote: '"',
    qualification: Qualification::Plain,
    max_varchar_length: CLOB_LENGTH,
    max_text_length: CLOB_LENGTH,
    generated_unknown_key: 0,
    truncate_table: Template("TRUNCATE TABLE {table}"),
    drop_table: Template("DROP TABLE IF EXISTS {table}"),
    lock_table: Template(""),
    limit_clause: Template(""),
    describe_table: Template("SELECT * FROM {table}"),
    probe_table: Template("SELECT 1 FROM {table}"),
    probe_column: Template("SELECT {column} FROM {table}"),
    next_sequence_value: Template(""),
    current_sequence_value: Template(""),
    insert_unknown_member: Template("insert into {table}({key}, {version}) values (0, 1)"),
    drop_column: Template("ALTER TABLE {table} DROP {column}"),
    list_load_properties: Template(""),
    allow_identity_insert: Template(""),
    add_column: Template("ALTER TABLE {table} ADD {column} {type}"),
    modify_column: Template("ALTER TABLE {table} MODIFY {column} {type}"),
    find_sequence: [Template(""); 2],
    no_maximum_clause: "NO MAXVALUE",
    string_literal_prefix: "",
    features: FeatureSet::DEFAULT,
    reserved_words: &[],
    column_types: &[],
};

const GENERIC: SqlDialect = SqlDialect {
    generated_unknown_key: 1,
    truncate_table: Template("DELETE FROM {table}"),
    insert_unknown_member: Template("insert into {table}({version}) values (1)"),
    features: BASE.features.without(&[FetchSize, PreparedMetadata]),
    column_types: &[
        (TEMPORAL, ALWAYS, ANY, "TIMESTAMP"),
        (BOOLEAN, BOOLEANS_ON, ANY, "BOOLEAN"),
        (BOOLEAN, ALWAYS, ANY, "CHAR(1)"),
        (NUMERIC, KEY, ANY, "BIGSERIAL"),
        (NUMERIC, ALWAYS, UNSIZED, "DOUBLE PRECISION"),
        (NUMERIC, POSITIVE_SCALE, ANY, "NUMERIC({length}, {scale})"),
        (NUMERIC, ALWAYS, 19..=MAX, "NUMERIC({length}, {scale})"),
        (NUMERIC, ALWAYS, 10..=18, "BIGINT"),
        (NUMERIC, ALWAYS, 5..=9, "INTEGER"),
        (NUMERIC, ALWAYS, ANY, "SMALLINT"),
        (STRING, ALWAYS, CLOB_LENGTH..=MAX, "TEXT"),
        (STRING, ALWAYS, UNSIZED, "VARCHAR()"),
        (STRING, ALWAYS, ANY, "VARCHAR({length})"),
    ],
    ..BASE
};

const ORACLE: SqlDialect = SqlDialect {
    syntax: Syntax::Oracle,
    max_varchar_length: 2000,
    drop_table: Template(
        "BEGIN EXECUTE IMMEDIATE 'DROP TABLE {table}'; \
         EXCEPTION WHEN OTHERS THEN IF SQLCODE != -942 THEN RAISE; END IF; END;",
    ),
    lock_table: Template("LOCK TABLE {table} IN EXCLUSIVE MODE"),
    limit_clause: Template(" WHERE ROWNUM <= {count}"),
    describe_table: Template("SELECT * FROM {table} WHERE 1=0"),
    probe_table: Template("SELECT * FROM {table} WHERE 1=0"),
    probe_column: Template("SELECT {column} FROM {table} WHERE 1=0"),
    next_sequence_value: Template("SELECT {sequence}.nextval FROM dual"),
    current_sequence_value: Template("SELECT {sequence}.currval FROM DUAL"),
    drop_column: Template("ALTER TABLE {table} DROP ( {column} )"),
    add_column: Template("ALTER TABLE {table} ADD ( {column} {type} )"),
    modify_column: Template(
        "ALTER TABLE {table} ADD ( {temporary_column} {type} );\n\
         UPDATE {table} SET {temporary_column}={column};\n\
         ALTER TABLE {table} DROP ( {column} );\n\
         ALTER TABLE {table} ADD ( {column} {type} );\n\
         UPDATE {table} SET {column}={temporary_column};\n\
         ALTER TABLE {table} DROP ( {temporary_column} )",
    ),
    find_sequence: [
        Template("SELECT * FROM USER_SEQUENCES WHERE SEQUENCE_NAME = {SEQUENCE}"),
        Template("SELECT * FROM ALL_SEQUENCES WHERE SEQUENCE_NAME = {SEQUENCE} AND SEQUENCE_OWNER = {SCHEMA}"),
    ],
    no_maximum_clause: "NOMAXVALUE",
    features: BASE
        .features
        .with(&[
            Sequences,
            UnboundedSequences,
            PrimaryKeyClause,
            BitmapIndexes,
            Tablespaces,
            EmptyStringIsNull,
            OracleResultTypes,
        ])
        .without(&[BatchErrorHandling, ReleaseSavepoint, AutoIncrement, PreparedMetadata, LockAllTables]),
    reserved_words: &[include_str!("reserved_words/oracle.txt")],
    column_types: &[
        (TIMESTAMP, TIMESTAMPS_ON, ANY, "TIMESTAMP"),
        (TEMPORAL, ALWAYS, ANY, "DATE"),
        (BOOLEAN, ALWAYS, ANY, "CHAR(1)"),
        (INTEGER, ALWAYS, ANY, "INTEGER"),
        (FRACTIONAL, ALWAYS, UNSIZED, "NUMBER"),
        (FRACTIONAL, POSITIVE_SCALE, ANY, "NUMBER({length}, {scale})"),
        (FRACTIONAL, ALWAYS, ANY, "NUMBER({length})"),
        (STRING, ALWAYS, UNSIZED, "VARCHAR2(2000)"),
        (STRING, ALWAYS, 1..=1, "CHAR(1)"),
        (STRING, ALWAYS, 2..=2000, "VARCHAR2({length})"),
        (STRING, ALWAYS, ANY, "CLOB"),
        (BINARY, ALWAYS, ANY, "BLOB"),
    ],
    ..BASE
};

const SQL_SERVER: SqlDialect = SqlDialect {
    syntax: Syntax::TransactSql,
    max_varchar_length: 8000,
    list_load_properties: Template(
        "SELECT CASE WHEN is_identity = 1 THEN 'identity' \
         WHEN is_computed = 1 OR TYPE_NAME(system_type_id) = 'timestamp' THEN 'generated' \
         WHEN default_object_id <> 0 THEN 'default' ELSE 'plain' END, name \
         FROM sys.columns WHERE object_id = OBJECT_ID({name}) \
         UNION ALL SELECT 'trigger', name FROM sys.triggers WHERE parent_id = OBJECT_ID({name}) \
         AND is_disabled = 0 AND OBJECTPROPERTY(object_id, 'ExecIsInsertTrigger') = 1",
    ),
    allow_identity_insert: Template("SET IDENTITY_INSERT {table} ON"),
    lock_table: Template("SELECT top 0 * FROM {table} WITH (UPDLOCK, HOLDLOCK)"),
    describe_table: Template("SELECT TOP 1 * FROM {table}"),
    probe_table: Template("SELECT TOP 1 * FROM {table}"),
    probe_column: Template("SELECT TOP 1 {column} FROM {table}"),
    next_sequence_value: Template("SELECT NEXT VALUE FOR {sequence}"),
    current_sequence_value: Template("SELECT current_value FROM sys.sequences WHERE name = '{sequence}'"),
    insert_unknown_member: Template("insert into {table}({version}) values (1)"),
    drop_column: Template("ALTER TABLE {table} DROP COLUMN {column}"),
    modify_column: Template("ALTER TABLE {table} ALTER COLUMN {column} {type}"),
    find_sequence: [Template("SELECT 1 FROM sys.sequences WHERE name = {name}"); 2],
    features: BASE.features.with(&[Sequences, UnboundedSequences, DoubleDotSeparator]).without(&[Catalogs]),
    reserved_words: &[include_str!("reserved_words/sql_server.txt")],
    column_types: &[
        (TEMPORAL, ALWAYS, ANY, "DATETIME"),
        (BOOLEAN, BOOLEANS_ON, ANY, "BIT"),
        (BOOLEAN, ALWAYS, ANY, "CHAR(1)"),
        (NUMERIC, KEY | AUTO_INCREMENT, ANY, "BIGINT PRIMARY KEY IDENTITY(0,1)"),
        (NUMERIC, KEY, ANY, "BIGINT PRIMARY KEY"),
        (NUMERIC, ZERO_SCALE, 19..=MAX, "DECIMAL({length},0)"),
        (NUMERIC, ZERO_SCALE, 10..=18, "BIGINT"),
        (NUMERIC, ZERO_SCALE, ANY, "INT"),
        (NUMERIC, POSITIVE_SCALE, 1..=MAX, "DECIMAL({length},{scale})"),
        (NUMERIC, ALWAYS, ANY, "FLOAT(53)"),
        (STRING, ALWAYS, UNSIZED, "VARCHAR(100)"),
        (STRING, ALWAYS, 8000..=MAX, "TEXT"),
        (STRING, ALWAYS, ANY, "VARCHAR({length})"),
        (BINARY, ALWAYS, ANY, "VARBINARY(MAX)"),
    ],
    ..BASE
};

const SQL_SERVER_NATIVE: SqlDialect = SqlDialect { features: SQL_SERVER.features.without(&[GetBlob]), ..SQL_SERVER };

const DB2: SqlDialect = SqlDialect {
    max_varchar_length: 32672,
    truncate_table: Template("ALTER TABLE {table} ACTIVATE NOT LOGGED INITIALLY WITH EMPTY TABLE"),
    lock_table: Template("LOCK TABLE {table} IN SHARE MODE"),
    next_sequence_value: Template("SELECT NEXT VALUE FOR {sequence} FROM SYSIBM.SYSDUMMY1"),
    current_sequence_value: Template("SELECT PREVIOUS VALUE FOR {sequence} FROM SYSIBM.SYSDUMMY1"),
    insert_unknown_member: Template("insert into {table}({version}) values (1)"),
    drop_column: Template("ALTER TABLE {table} DROP COLUMN {column}"),
    add_column: Template("ALTER TABLE {table} ADD COLUMN {column} {type}"),
    modify_column: Template(
        "ALTER TABLE {table} DROP COLUMN {column};\n\
         ALTER TABLE {table} ADD COLUMN {column} {type}",
    ),
    find_sequence: [
        Template("SELECT * FROM SYSCAT.SEQUENCES WHERE SEQNAME = {SEQUENCE}"),
        Template("SELECT * FROM SYSCAT.SEQUENCES WHERE SEQSCHEMA = {SCHEMA} AND SEQNAME = {SEQUENCE}"),
    ],
    features: BASE.features.with(&[Sequences, NullTestNeedsCast, HexDisplaySize, BitmapIndexes]).without(&[
        SetCharacterStream,
        GetBlob,
        LineBreaksInSql,
    ]),
    reserved_words: &[include_str!("reserved_words/db2.txt")],
    column_types: &[
        (TEMPORAL, ALWAYS, ANY, "TIMESTAMP"),
        (BOOLEAN, ALWAYS, ANY, "CHARACTER(1)"),
        (
            INTEGER,
            TECHNICAL_KEY | AUTO_INCREMENT,
            ANY,
            "INTEGER NOT NULL GENERATED ALWAYS AS IDENTITY (START WITH 0, INCREMENT BY 1, NOCACHE)",
        ),
        (
            FRACTIONAL,
            TECHNICAL_KEY | AUTO_INCREMENT,
            ANY,
            "BIGINT NOT NULL GENERATED ALWAYS AS IDENTITY (START WITH 0, INCREMENT BY 1, NOCACHE)",
        ),
        (INTEGER, ALWAYS, ANY, "INTEGER"),
        (FRACTIONAL, ALWAYS, UNSIZED, "FLOAT"),
        (FRACTIONAL, POSITIVE_SCALE, ANY, "DECIMAL({length}, {scale})"),
        (FRACTIONAL, ALWAYS, ANY, "DECIMAL({length})"),
        (STRING, ALWAYS, 32673..=MAX, "CLOB"),
        (STRING, ALWAYS, UNSIZED, "VARCHAR()"),
        (STRING, ALWAYS, ANY, "VARCHAR({length})"),
        (BINARY, ALWAYS, 32673..=MAX, "BLOB({length})"),
        (BINARY, ALWAYS, UNSIZED, "BLOB"),
        (BINARY, ALWAYS, ANY, "CHAR({length}) FOR BIT DATA"),
    ],
    ..BASE
};

const POSTGRES: SqlDialect = SqlDialect {
    syntax: Syntax::Postgres,
    max_varchar_length: 1 << 30,
    max_text_length: 1 << 30,
    lock_table: Template("LOCK TABLE {table} IN ACCESS EXCLUSIVE MODE"),
    limit_clause: Template(" limit {count}"),
    describe_table: Template("SELECT * FROM {table} limit 1"),
    probe_table: Template("SELECT * FROM {table} limit 1"),
    probe_column: Template("SELECT {column} FROM {table} limit 1"),
    next_sequence_value: Template("SELECT nextval('{sequence}')"),
    current_sequence_value: Template("SELECT currval('{sequence}')"),
    drop_column: Template("ALTER TABLE {table} DROP COLUMN {column}"),
    add_column: Template("ALTER TABLE {table} ADD COLUMN {column} {type}"),
    modify_column: Template(
        "ALTER TABLE {table} ADD COLUMN {temporary_column} {type};\n\
         UPDATE {table} SET {temporary_column}={column};\n\
         ALTER TABLE {table} DROP COLUMN {column};\n\
         ALTER TABLE {table} RENAME {temporary_column} TO {column}",
    ),
    find_sequence: [Template(
        "SELECT relname AS sequence_name FROM pg_catalog.pg_statio_all_sequences WHERE relname = {name}",
    ); 2],
    string_literal_prefix: "E",
    features: BASE
        .features
        .with(&[RowSavepoints, Sequences, UnboundedSequences, NullTestNeedsCast, BackslashEscapes, PostgresResultTypes])
        .without(&[BatchErrorHandling, GetBlob, LockAllTables, UpperCaseIdentifiers]),
    reserved_words: &[include_str!("reserved_words/postgres.txt")],
    column_types: &[
        (TEMPORAL, ALWAYS, ANY, "TIMESTAMP"),
        (BOOLEAN, BOOLEANS_ON, ANY, "BOOLEAN"),
        (BOOLEAN, ALWAYS, ANY, "CHAR(1)"),
        (NUMERIC, KEY, ANY, "BIGSERIAL"),
        (NUMERIC, ALWAYS, UNSIZED, "DOUBLE PRECISION"),
        (NUMERIC, POSITIVE_SCALE, ANY, "NUMERIC({digits}, {scale})"),
        (NUMERIC, ALWAYS, 19..=MAX, "NUMERIC({digits}, {scale})"),
        (NUMERIC, ALWAYS, 10..=18, "BIGINT"),
        (NUMERIC, ALWAYS, 5..=9, "INTEGER"),
        (NUMERIC, ALWAYS, ANY, "SMALLINT"),
        (STRING, ALWAYS, CLOB_LENGTH..=MAX, "TEXT"),
        (STRING, ALWAYS, UNSIZED, "TEXT"),
        (STRING, ALWAYS, ANY, "VARCHAR({length})"),
        (INTERNET_ADDRESS, ALWAYS, ANY, "INET"),
    ],
    ..BASE
};

const REDSHIFT: SqlDialect = SqlDialect { features: POSTGRES.features.without(&[MaxRows, FetchSize]), ..POSTGRES };

const GREENPLUM: SqlDialect =
    SqlDialect { reserved_words: &[include_str!("reserved_words/postgres.txt"), "ERRORS"], ..POSTGRES };

const H2: SqlDialect = SqlDialect {
    qualification: Qualification::Quoted,
    modify_column: Template("ALTER TABLE {table} ALTER {column} {type}"),
    features: BASE.features.without(&[SetCharacterStream, PreparedMetadata]),
    reserved_words: &[include_str!("reserved_words/h2.txt")],
    column_types: &[
        (TEMPORAL, ALWAYS, ANY, "TIMESTAMP"),
        (BOOLEAN, BOOLEANS_ON, ANY, "BOOLEAN"),
        (BOOLEAN, ALWAYS, ANY, "CHAR(1)"),
        (NUMERIC, KEY, ANY, "IDENTITY"),
        (NUMERIC, ALWAYS, UNSIZED, "DOUBLE"),
        (NUMERIC, POSITIVE_SCALE, ANY, "DECIMAL({length}, {scale})"),
        (NUMERIC, ALWAYS, 19..=MAX, "DECIMAL({length}, {scale})"),
        (NUMERIC, ALWAYS, 10..=18, "BIGINT"),
        (NUMERIC, ALWAYS, 5..=9, "INTEGER"),
        (NUMERIC, ALWAYS, 1..=2, "TINYINT"),
        (NUMERIC, ALWAYS, ANY, "SMALLINT"),
        (STRING, ALWAYS, CLOB_LENGTH..=MAX, "TEXT"),
        (STRING, ALWAYS, UNSIZED, "VARCHAR(2147483647)"),
        (STRING, ALWAYS, ANY, "VARCHAR({length})"),
        (BINARY, ALWAYS, ANY, "BLOB"),
    ],
    ..BASE
};

const HSQLDB: SqlDialect = SqlDialect {
    next_sequence_value: Template(
        "SELECT NEXT VALUE FOR {sequence} FROM INFORMATION_SCHEMA.SYSTEM_SEQUENCES WHERE SEQUENCE_NAME = '{sequence}'",
    ),
    current_sequence_value: Template(
        "SELECT {sequence}.currval FROM INFORMATION_SCHEMA.SYSTEM_SEQUENCES WHERE SEQUENCE_NAME = '{sequence}'",
    ),
    modify_column: Template("ALTER TABLE {table} ALTER COLUMN {column} {type}"),
    find_sequence: [Template("SELECT * FROM INFORMATION_SCHEMA.SYSTEM_SEQUENCES WHERE SEQUENCE_NAME = {name}"); 2],
    features: BASE.features.with(&[Sequences]),
    reserved_words: &[include_str!("reserved_words/hsqldb.txt")],
    column_types: &[
        (TEMPORAL, ALWAYS, ANY, "TIMESTAMP"),
        (BOOLEAN, BOOLEANS_ON, ANY, "BOOLEAN"),
        (BOOLEAN, ALWAYS, ANY, "CHAR(1)"),
        (NUMERIC, KEY, ANY, "BIGINT GENERATED BY DEFAULT AS IDENTITY(START WITH 0, INCREMENT BY 1) PRIMARY KEY"),
        (NUMERIC, ALWAYS, UNSIZED, "DOUBLE PRECISION"),
        (NUMERIC, POSITIVE_SCALE, ANY, "NUMERIC({length}, {scale})"),
        (NUMERIC, ALWAYS, 19..=MAX, "NUMERIC({length}, {scale})"),
        (NUMERIC, ALWAYS, 10..=18, "BIGINT"),
        (NUMERIC, ALWAYS, 5..=9, "INTEGER"),
        (NUMERIC, ALWAYS, ANY, "SMALLINT"),
        (STRING, ALWAYS, CLOB_LENGTH..=MAX, "LONGVARCHAR"),
        (STRING, ALWAYS, UNSIZED, "VARCHAR()"),
        (STRING, ALWAYS, ANY, "VARCHAR({length})"),
    ],
    ..BASE
};

const FIREBIRD: SqlDialect = SqlDialect {
    truncate_table: Template("DELETE FROM {table}"),
    modify_column: Template("ALTER TABLE {table} ALTER COLUMN {column} TYPE {type}"),
    features: BASE.features.without(&[AutoIncrement]),
    reserved_words: &[include_str!("reserved_words/firebird.txt")],
    column_types: &[
        (TEMPORAL, ALWAYS, ANY, "TIMESTAMP"),
        (BOOLEAN, BOOLEANS_ON, ANY, "BIT"),
        (BOOLEAN, ALWAYS, ANY, "CHAR(1)"),
        (NUMERIC, KEY, ANY, "BIGINT NOT NULL PRIMARY KEY"),
        (NUMERIC, ALWAYS, UNSIZED, "DOUBLE"),
        (NUMERIC, POSITIVE_SCALE, ANY, "DECIMAL({length}, {scale})"),
        (NUMERIC, ALWAYS, 19..=MAX, "DECIMAL({length})"),
        (NUMERIC, ALWAYS, 10..=18, "BIGINT"),
        (NUMERIC, ALWAYS, 5..=9, "INTEGER"),
        (NUMERIC, ALWAYS, ANY, "SMALLINT"),
        (STRING, ALWAYS, 32720..=MAX, "BLOB SUB_TYPE TEXT"),
        (STRING, ALWAYS, UNSIZED, "VARCHAR(8000)"),
        (STRING, ALWAYS, ANY, "VARCHAR({length})"),
        (BINARY, ALWAYS, ANY, "BLOB"),
    ],
    ..BASE
};

const DERBY: SqlDialect = SqlDialect {
    truncate_table: Template("DELETE FROM {table}"),
    insert_unknown_member: Template("insert into {table}({version}) values (1)"),
    modify_column: Template("ALTER TABLE {table} ALTER {column} {type}"),
    features: BASE.features.without(&[GetBlob]),
    reserved_words: &[include_str!("reserved_words/derby.txt")],
    column_types: &[
        (TEMPORAL, ALWAYS, ANY, "TIMESTAMP"),
        (BOOLEAN, ALWAYS, ANY, "CHAR(1)"),
        (
            NUMERIC,
            KEY | AUTO_INCREMENT,
            ANY,
            "BIGINT NOT NULL GENERATED ALWAYS AS IDENTITY (START WITH 0, INCREMENT BY 1)",
        ),
        (NUMERIC, KEY, ANY, "BIGINT NOT NULL PRIMARY KEY"),
        (NUMERIC, ZERO_SCALE, 10..=MAX, "BIGINT"),
        (NUMERIC, ZERO_SCALE, 5..=9, "INTEGER"),
        (NUMERIC, ZERO_SCALE, ANY, "SMALLINT"),
        (NUMERIC, POSITIVE_SCALE, 19..=MAX, "DECIMAL({length}, {scale})"),
        (NUMERIC, ALWAYS, 19..=MAX, "DECIMAL({length})"),
        (NUMERIC, ALWAYS, ANY, "FLOAT"),
        (STRING, ALWAYS, 32701..=MAX, "CLOB"),
        (STRING, ALWAYS, UNSIZED, "VARCHAR()"),
        (STRING, ALWAYS, ANY, "VARCHAR({length})"),
        (BINARY, ALWAYS, ANY, "BLOB"),
    ],
    ..BASE
};

const NETEZZA: SqlDialect = SqlDialect {
    limit_clause: Template(" limit {count}"),
    describe_table: Template("SELECT * FROM {table} limit 1"),
    probe_table: Template("SELECT * FROM {table} limit 1"),
    probe_column: Template("SELECT {column} FROM {table} limit 1"),
    next_sequence_value: Template("select next value for {sequence}"),
    current_sequence_value: Template("select last_value from {sequence}"),
    drop_column: Template(""),
    add_column: Template(""),
    modify_column: Template("ALTER TABLE {table} MODIFY COLUMN {column}"),
    find_sequence: [Template("SELECT seqname AS sequence_name from _v_sequence where seqname = {name}"); 2],
    features: BASE.features.with(&[Sequences]).without(&[AutoIncrement, TimestampToDate, UpperCaseIdentifiers]),
    reserved_words: &[include_str!("reserved_words/netezza.txt")],
    column_types: &[
        (DATE, ALWAYS, ANY, "date"),
        (BOOLEAN, ALWAYS, ANY, "boolean"),
        (NUMERIC, ZERO_SCALE, 1..=2, "byteint"),
        (NUMERIC, ZERO_SCALE, 3..=4, "smallint"),
        (NUMERIC, ZERO_SCALE, 5..=9, "integer"),
        (NUMERIC, ZERO_SCALE, 10..=MAX, "bigint"),
        (NUMERIC, ALWAYS, 1..=8, "real"),
        (NUMERIC, ALWAYS, 9..=17, "double"),
        (NUMERIC, POSITIVE_SCALE, 18..=MAX, "numeric({length}, {scale})"),
        (NUMERIC, ALWAYS, 18..=MAX, "numeric({length})"),
        (STRING, ALWAYS, 32768..=MAX, "varchar(32767)"),
        (STRING, ALWAYS, ANY, "varchar({length})"),
    ],
    ..BASE
};

const SYBASE: SqlDialect = SqlDialect {
    syntax: Syntax::TransactSql,
    qualification: Qualification::TableOnly,
    generated_unknown_key: 1,
    insert_unknown_member: Template("insert into {table}({version}) values (1)"),
    features: BASE.features.with(&[BitmapIndexes, UniqueKeyIndex]).without(&[QueriesNeedTransaction]),
    column_types: &[
        (TEMPORAL, ALWAYS, ANY, "DATETIME NULL"),
        (BOOLEAN, BOOLEANS_ON, ANY, "BOOLEAN"),
        (BOOLEAN, ALWAYS, ANY, "CHAR(1)"),
        (NUMERIC, KEY | AUTO_INCREMENT, ANY, "INTEGER IDENTITY NOT NULL"),
        (NUMERIC, KEY, ANY, "INTEGER NOT NULL PRIMARY KEY"),
        (NUMERIC, ZERO_SCALE, -1..=2, "TINYINT NULL"),
        (NUMERIC, ZERO_SCALE, 3..=4, "SMALLINT NULL"),
        (NUMERIC, ZERO_SCALE, 5..=9, "INTEGER NULL"),
        (NUMERIC, POSITIVE_SCALE, 1..=MAX, "DECIMAL({length}, {scale}) NULL"),
        (NUMERIC, ALWAYS, ANY, "DOUBLE PRECISION NULL"),
        (STRING, ALWAYS, 2048..=MAX, "TEXT NULL"),
        (STRING, ALWAYS, UNSIZED, "VARCHAR NULL"),
        (STRING, ALWAYS, ANY, "VARCHAR({length}) NULL"),
    ],
    ..BASE
};

const TERADATA: SqlDialect = SqlDialect {
    qualification: Qualification::Quoted,
    generated_unknown_key: 1,
    truncate_table: Template("DELETE FROM {table}"),
    probe_table: Template("show table {table}"),
    probe_column: Template("SELECT * FROM DBC.columns WHERE tablename ={table} AND columnname ={column}"),
    features: BASE.features.with(&[DateWithoutTime]).without(&[FetchSize]),
    reserved_words: &[include_str!("reserved_words/teradata.txt")],
    column_types: &[
        (TEMPORAL, ALWAYS, ANY, "TIMESTAMP"),
        (BOOLEAN, ALWAYS, ANY, "CHAR(1)"),
        (NUMERIC, KEY, ANY, "INTEGER"),
        (NUMERIC, ALWAYS, UNSIZED, "DOUBLE PRECISION"),
        (NUMERIC, POSITIVE_SCALE, ANY, "DECIMAL({length}, {scale})"),
        (NUMERIC, ALWAYS, 10..=MAX, "DECIMAL({length}, {scale})"),
        (NUMERIC, ALWAYS, 6..=9, "INTEGER"),
        (NUMERIC, ALWAYS, 3..=5, "SMALLINT"),
        (NUMERIC, ALWAYS, ANY, "BYTEINT"),
        (STRING, ALWAYS, 64001..=MAX, "CLOB"),
        (STRING, ALWAYS, UNSIZED, "VARCHAR(64000)"),
        (STRING, ALWAYS, ANY, "VARCHAR({length})"),
    ],
    ..BASE
};

const VERTICA: SqlDialect = SqlDialect {
    max_varchar_length: 4000,
    limit_clause: Template(" LIMIT {count}"),
    describe_table: Template("SELECT * FROM {table} LIMIT 1"),
    probe_table: Template("SELECT 1 FROM {table} LIMIT 1"),
    probe_column: Template("SELECT {column} FROM {table} LIMIT 1"),
    next_sequence_value: Template("SELECT nextval('{sequence}')"),
    current_sequence_value: Template("SELECT currval('{sequence}')"),
    add_column: Template(
        "--NOTE: Table cannot be altered unless all projections are dropped.\n\
         ALTER TABLE {table} ADD {column} {type}",
    ),
    modify_column: Template(
        "--NOTE: Table cannot be altered unless all projections are dropped.\n\
         ALTER TABLE {table} ALTER COLUMN {column} SET DATA TYPE {type}",
    ),
    find_sequence: [Template("SELECT sequence_name FROM sequences WHERE sequence_name = {name}"); 2],
    features: BASE.features.with(&[Sequences, NullTestNeedsCast, HexDisplaySize, AlwaysBooleans]).without(&[
        AutoIncrement,
        FetchSize,
        GetBlob,
        TimestampToDate,
    ]),
    reserved_words: &[include_str!("reserved_words/vertica.txt")],
    column_types: &[
        (TEMPORAL, ALWAYS, ANY, "TIMESTAMP"),
        (BOOLEAN, ALWAYS, ANY, "BOOLEAN"),
        (INTEGER, ALWAYS, ANY, "INTEGER"),
        (FRACTIONAL, ALWAYS, ANY, "FLOAT"),
        (STRING, ALWAYS, UNSIZED, "VARCHAR"),
        (STRING, ALWAYS, ANY, "VARCHAR({length})"),
        (BINARY, ALWAYS, UNSIZED, "VARBINARY"),
        (BINARY, ALWAYS, ANY, "VARBINARY({length})"),
    ],
    ..BASE
};

const SNOWFLAKE: SqlDialect = SqlDialect {
    generated_unknown_key: 1,
    limit_clause: Template(" LIMIT {count}"),
    describe_table: Template("SELECT * FROM {table} LIMIT 0"),
    probe_table: Template("SELECT * FROM {table} LIMIT 0"),
    probe_column: Template("SELECT {column} FROM {table} LIMIT 0"),
    insert_unknown_member: Template("insert into {table}({key}, {version}) values (1, 1)"),
    drop_column: Template("ALTER TABLE {table} DROP COLUMN {column}"),
    add_column: Template("ALTER TABLE {table} ADD COLUMN {column} {type}"),
    modify_column: Template("ALTER TABLE {table} MODIFY COLUMN {column} {type}"),
    features: BASE.features.with(&[BackslashEscapes]).without(&[
        ReleaseSavepoint,
        FetchSize,
        Transactions,
        QueriesNeedTransaction,
        TimestampToDate,
        Indexes,
    ]),
    reserved_words: &[include_str!("reserved_words/snowflake.txt")],
    column_types: &[
        (TEMPORAL, ALWAYS, ANY, "TIMESTAMP_LTZ"),
        (BOOLEAN, BOOLEANS_ON, ANY, "BOOLEAN"),
        (BOOLEAN, ALWAYS, ANY, "CHAR(1)"),
        (NUMERIC, KEY | AUTO_INCREMENT, ANY, "BIGINT AUTOINCREMENT NOT NULL PRIMARY KEY"),
        (NUMERIC, KEY, ANY, "BIGINT NOT NULL PRIMARY KEY"),
        (NUMERIC, ZERO_SCALE, 19..=MAX, "NUMBER({length}, 0 )"),
        (NUMERIC, ZERO_SCALE, 10..=18, "BIGINT"),
        (NUMERIC, ZERO_SCALE, ANY, "INT"),
        (NUMERIC, ALWAYS, 16..=MAX, "NUMBER({length}, {scale})"),
        (NUMERIC, ALWAYS, ANY, "FLOAT"),
        (STRING, ALWAYS, UNSIZED, "VARCHAR"),
        (STRING, ALWAYS, ANY, "VARCHAR({length})"),
        (BINARY, ALWAYS, ANY, "VARIANT"),
    ],
    ..BASE
};

const INFORMIX: SqlDialect = SqlDialect {
    generated_unknown_key: 1,
    lock_table: Template("LOCK TABLE {table} IN EXCLUSIVE MODE"),
    describe_table: Template("SELECT FIRST 1 * FROM {table}"),
    probe_table: Template("SELECT FIRST 1 * FROM {table}"),
    probe_column: Template("SELECT FIRST 1 {column} FROM {table}"),
    insert_unknown_member: Template("insert into {table}({key}, {version}) values (1, 1)"),
    features: BASE.features.with(&[KeyPlaceholder]),
    column_types: &[
        (TIMESTAMP, ALWAYS, ANY, "DATETIME"),
        (DATE, ALWAYS, ANY, "DATETIME YEAR to FRACTION"),
        (BOOLEAN, BOOLEANS_ON, ANY, "BOOLEAN"),
        (BOOLEAN, ALWAYS, ANY, "CHAR(1)"),
        (NUMERIC, KEY | AUTO_INCREMENT, ANY, "SERIAL8"),
        (NUMERIC, KEY, ANY, "INTEGER PRIMARY KEY"),
        (NUMERIC, POSITIVE_SCALE, ANY, "FLOAT"),
        (NUMERIC, ZERO_SCALE, -1..=9, "INTEGER"),
        (NUMERIC, ALWAYS, 0..=9, "INTEGER"),
        (NUMERIC, ALWAYS, ANY, "FLOAT"),
        (STRING, ALWAYS, CLOB_LENGTH..=MAX, "CLOB"),
        (STRING, ALWAYS, 32768..=MAX, "TEXT"),
        (STRING, ALWAYS, 256..=MAX, "LVARCHAR"),
        (STRING, ALWAYS, UNSIZED, "VARCHAR"),
        (STRING, ALWAYS, ANY, "VARCHAR({length})"),
    ],
    ..BASE
};

const MONETDB: SqlDialect = SqlDialect {
    generated_unknown_key: 1,
    truncate_table: Template("DELETE FROM {table}"),
    next_sequence_value: Template("SELECT next_value_for('sys', '{sequence}')"),
    current_sequence_value: Template("SELECT get_value_for('sys', '{sequence}')"),
    find_sequence: [Template("SELECT * FROM sys.sequences WHERE name = {name}"); 2],
    features: BASE.features.with(&[Sequences, BitmapIndexes, ResultSetMetadataOnly]).without(&[FetchSize]),
    reserved_words: &[include_str!("reserved_words/monetdb.txt")],
    column_types: &[
        (TEMPORAL, ALWAYS, ANY, "TIMESTAMP"),
        (BOOLEAN, BOOLEANS_ON, ANY, "BOOLEAN"),
        (BOOLEAN, ALWAYS, ANY, "CHAR(1)"),
        (NUMERIC, KEY | AUTO_INCREMENT, ANY, "SERIAL"),
        (NUMERIC, KEY, ANY, "BIGINT"),
        (NUMERIC, ZERO_SCALE, 19..=MAX, "DECIMAL({length})"),
        (NUMBER, ZERO_SCALE, -1..=9, "DOUBLE"),
        (NUMERIC, ZERO_SCALE, ANY, "BIGINT"),
        (NUMERIC, POSITIVE_SCALE, 16..=MAX, "DECIMAL({length}, {scale})"),
        (NUMERIC, ALWAYS, 16..=MAX, "DECIMAL({length})"),
        (NUMERIC, ALWAYS, ANY, "DOUBLE"),
        (STRING, ALWAYS, CLOB_LENGTH..=MAX, "CLOB"),
        (STRING, ALWAYS, UNSIZED, "VARCHAR()"),
        (STRING, ALWAYS, ANY, "VARCHAR({length})"),
    ],
    ..BASE
};

const MYSQL: SqlDialect = SqlDialect {
    syntax: Syntax::MySql,
    identifier_quote: '`',
    generated_unknown_key: 1,
    limit_clause: Template(" LIMIT {count}"),
    describe_table: Template("SELECT * FROM {table} LIMIT 0"),
    probe_table: Template("SELECT * FROM {table} LIMIT 0"),
    probe_column: Template("SELECT {column} FROM {table} LIMIT 0"),
    insert_unknown_member: Template("insert into {table}({key}, {version}) values (1, 1)"),
    features: BASE.features.with(&[BackslashEscapes, MySqlResultTypes]).without(&[UpperCaseIdentifiers]),
    reserved_words: &[include_str!("reserved_words/mysql.txt")],
    column_types: &[
        (TEMPORAL, ALWAYS, ANY, "DATETIME"),
        (BOOLEAN, BOOLEANS_ON, ANY, "BOOLEAN"),
        (BOOLEAN, ALWAYS, ANY, "CHAR(1)"),
        (NUMERIC, KEY | AUTO_INCREMENT, ANY, "BIGINT AUTO_INCREMENT NOT NULL PRIMARY KEY"),
        (NUMERIC, KEY, ANY, "BIGINT NOT NULL PRIMARY KEY"),
        (NUMERIC, ZERO_SCALE, 19..=MAX, "DECIMAL({length})"),
        (NUMERIC, ZERO_SCALE, 10..=18, "BIGINT"),
        (NUMERIC, ZERO_SCALE, ANY, "INT"),
        (NUMERIC, POSITIVE_SCALE, 16..=MAX, "DECIMAL({length}, {scale})"),
        (NUMERIC, ALWAYS, 16..=MAX, "DECIMAL({length})"),
        (NUMERIC, ALWAYS, ANY, "DOUBLE"),
        (STRING, ALWAYS, UNSIZED, "TINYTEXT"),
        (STRING, ALWAYS, 1..=1, "CHAR(1)"),
        (STRING, ALWAYS, 2..=255, "VARCHAR({length})"),
        (STRING, ALWAYS, 256..=65535, "TEXT"),
        (STRING, ALWAYS, 65536..=16_777_215, "MEDIUMTEXT"),
        (STRING, ALWAYS, ANY, "LONGTEXT"),
        (BINARY, ALWAYS, ANY, "LONGBLOB"),
    ],
    ..BASE
};

const SQLITE: SqlDialect = SqlDialect {
    syntax: Syntax::Sqlite,
    features: GENERIC.features.without(&[GetBlob]),
    column_types: &[
        (TEMPORAL, ALWAYS, ANY, "DATETIME"),
        (BOOLEAN, ALWAYS, ANY, "CHAR(1)"),
        (NUMERIC, KEY, ANY, "INTEGER PRIMARY KEY AUTOINCREMENT"),
        (NUMERIC, ZERO_SCALE, 0..=18, "INTEGER"),
        (NUMERIC, ALWAYS, ANY, "NUMERIC"),
        (STRING, ALWAYS, CLOB_LENGTH..=MAX, "BLOB"),
        (STRING, ALWAYS, ANY, "TEXT"),
        (BINARY, ALWAYS, ANY, "BLOB"),
    ],
    ..GENERIC
};

/// Hive and BigQuery read text in double quotes as a string literal.
const HIVE: SqlDialect = SqlDialect {
    syntax: Syntax::MySql,
    identifier_quote: '`',
    truncate_table: Template("TRUNCATE TABLE {table}"),
    limit_clause: Template(" LIMIT {count}"),
    describe_table: Template("SELECT * FROM {table} LIMIT 0"),
    probe_table: Template("SELECT * FROM {table} LIMIT 0"),
    probe_column: Template("SELECT {column} FROM {table} LIMIT 0"),
    features: GENERIC.features.with(&[BackslashEscapes]).without(&[Transactions]),
    ..GENERIC
};
