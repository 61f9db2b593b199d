//! Decides which SQL a preview may send.

use super::script::{
    has_keyword, is_in_list, is_tokenization_ambiguous, iter_words, starts_with_keyword, trim_statement_end,
};
use super::{Syntax, scan};

/// These occur inside a query in `FOR UPDATE`, in a data change delta table, and where a sequence is advanced.
const WRITING_KEYWORDS: [&str; 4] = ["UPDATE", "DELETE", "MERGE", "NEXTVAL"];
/// T-SQL needs no semicolon before a statement. All of these are reserved, except `CONVERSATION`.
const TRANSACT_SQL_KEYWORDS: &str = "ADD ALTER BACKUP BEGIN BULK CHECKPOINT CLOSE COMMIT CONVERSATION CREATE DBCC DEALLOCATE \
    DECLARE DELETE DENY DROP DUMP EXEC EXECUTE GOTO GRANT IF INSERT INTO KILL LOAD MERGE OPEN OPENDATASOURCE OPENQUERY \
    OPENROWSET PRINT RAISERROR RECONFIGURE RESTORE REVERT REVOKE ROLLBACK SAVE SET SETUSER SHUTDOWN TRIGGER TRUNCATE \
    UPDATE UPDATETEXT USE WAITFOR WHILE WRITETEXT";

/// Whether `sql` is a single query with no `INTO` clause. The native drivers' read-only sessions block every
/// other write; for the other dialects, no keyword may be able to write.
pub fn is_read_only_query(sql: &str, syntax: Syntax) -> bool {
    let sql = trim_statement_end(sql, syntax);
    starts_with_keyword(sql, syntax, &["SELECT", "WITH", "VALUES", "TABLE", "SHOW"])
        && !has_keyword(sql, syntax, &["INTO"])
        && !has_writing_keyword(sql, syntax)
        && (syntax != Syntax::TransactSql || count_top_level_queries(sql) <= 1)
        && is_single_statement(sql, syntax)
}

/// Whether `sql` only chooses the session's schema, time zone, encoding or SQL mode.
pub fn is_session_setting(sql: &str, syntax: Syntax) -> bool {
    const SETTINGS: [&str; 8] =
        ["search_path", "SCHEMA", "NAMES", "TIME", "timezone", "time_zone", "sql_mode", "group_concat_max_len"];
    if syntax == Syntax::Oracle {
        let words: Vec<_> = iter_words(sql, syntax).map(str::to_ascii_uppercase).collect();
        let is_setting = |name: &str| matches!(name, "CURRENT_SCHEMA" | "TIME_ZONE") || name.starts_with("NLS_");
        return words.len() > 3
            && words[..3] == ["ALTER", "SESSION", "SET"]
            && is_setting(&words[3])
            && scan(sql, syntax).filter(|(_, text)| *text == "=").count() == 1
            && is_single_statement(sql, syntax);
    }
    syntax != Syntax::TransactSql && starts_with_keyword(sql, syntax, &["SET"])
        && iter_words(sql, syntax).skip(1).find(|word| !is_in_list(word, &["SESSION"])).is_some_and(|word| is_in_list(word, &SETTINGS))
        // On MySQL a comma starts another setting.
        && (syntax != Syntax::MySql || !sql.split_once(',').is_some_and(|(_, remainder)| remainder.contains('=')))
        && is_single_statement(sql, syntax)
}

/// If tokenization is ambiguous, `;`, `OUTFILE` and `DUMPFILE` count as code wherever they occur.
fn is_single_statement(sql: &str, syntax: Syntax) -> bool {
    if is_tokenization_ambiguous(sql, syntax) {
        let upper = sql.to_ascii_uppercase();
        return ![";", "OUTFILE", "DUMPFILE"].iter().any(|unsafe_text| upper.contains(unsafe_text));
    }
    !scan(sql, syntax).any(|(_, text)| text == ";")
}

fn has_writing_keyword(sql: &str, syntax: Syntax) -> bool {
    if matches!(syntax, Syntax::Postgres | Syntax::MySql | Syntax::Sqlite) {
        return false;
    }
    let words: Vec<_> = iter_words(sql, syntax).map(str::to_ascii_uppercase).collect();
    let is_writing = |word: &String| {
        // SQL Server reads `1DELETE` as a number and a keyword.
        let follows_number = word.starts_with(|c: char| c.is_ascii_digit() || c == '$');
        let matches_word = |keyword: &str| word == keyword || follows_number && word.ends_with(keyword);
        WRITING_KEYWORDS.into_iter().any(matches_word)
            || syntax == Syntax::TransactSql && TRANSACT_SQL_KEYWORDS.split(' ').any(matches_word)
    };
    words.iter().any(is_writing) || words.windows(3).any(|words| words == ["NEXT", "VALUE", "FOR"])
}

/// Counts the T-SQL queries that are neither subqueries nor operands of a set operation.
fn count_top_level_queries(sql: &str) -> usize {
    let mut depth = 0;
    let mut previous = "";
    let mut query_count = 0;
    for (_, text) in scan(sql, Syntax::TransactSql).filter(|(kind, _)| kind.is_code()) {
        depth += i32::from(text == "(") - i32::from(text == ")");
        let is_operand = is_in_list(previous, &["UNION", "ALL", "EXCEPT", "INTERSECT"]);
        query_count += usize::from(depth == 0 && !is_operand && text.eq_ignore_ascii_case("SELECT"));
        previous = text;
    }
    query_count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn read_only_query_check_detects_hidden_writes() {
        assert!(is_read_only_query("/* a */ (select ';', 'into' from t); -- done", Syntax::MySql));
        for (sql, syntax) in [
            ("select 1 into outfile 'x'", Syntax::MySql),
            ("select 1 /*! into outfile 'x' */ from t", Syntax::MySql),
            ("select 1 --1 into outfile 'x'\n from t", Syntax::MySql),
            ("select '\\'; drop table t; -- '", Syntax::MySql),
            ("select /* /* */ ' */ 1; commit; select '", Syntax::Postgres),
            ("copy t to '/x'", Syntax::Postgres),
            ("vacuum into 'x'", Syntax::Sqlite),
        ] {
            assert!(!is_read_only_query(sql, syntax), "{sql}");
        }
        assert!(is_session_setting("SET search_path TO sales, public", Syntax::Postgres));
        assert!(!is_session_setting("SET sql_mode = '', tx_read_only = 0", Syntax::MySql));
        assert!(!is_session_setting("SET NAMES utf8, tx_read_only = 0", Syntax::MySql));
    }

    #[test]
    fn judges_a_query_by_its_dialect() {
        for (sql, syntax) in [
            ("select [delete], (select 1) from t with (nolock) union all select 2, 3", Syntax::TransactSql),
            ("select q'[; delete ']' from dual", Syntax::Oracle),
        ] {
            assert!(is_read_only_query(sql, syntax), "{sql}");
        }
        for (sql, syntax) in [
            ("select 1 drop table t", Syntax::TransactSql),
            ("select 1delete from t", Syntax::TransactSql),
            ("select 1 select 2", Syntax::TransactSql),
            ("select /* /* */ ' */ 1 exec p --'", Syntax::TransactSql),
            ("select next value for s", Syntax::TransactSql),
            ("select s.nextval from dual", Syntax::Oracle),
            ("select * from t for update", Syntax::Oracle),
            ("select * from old table (delete from t)", Syntax::Standard),
        ] {
            assert!(!is_read_only_query(sql, syntax), "{sql}");
        }
        assert!(is_session_setting("alter session set current_schema = sales", Syntax::Oracle));
        assert!(!is_session_setting("SET NAMES x DROP TABLE t", Syntax::TransactSql));
    }
}
