//! Translates JDBC escape syntax, such as `{d '2024-01-02'}` and `{fn ucase(name)}`, as each vendor's driver does.

use super::{Syntax, TokenKind, scan};

/// The JDBC functions that PostgreSQL lacks or defines differently. `$1` to `$4` are the arguments, and the highest
/// of them is the argument count.
const POSTGRES_FUNCTIONS: &[(&str, &str)] = &[
    ("ceiling", "ceil($1)"),
    ("char", "chr($1)"),
    ("curdate", "current_date"),
    ("curtime", "current_time"),
    ("database", "current_database()"),
    ("dayname", "to_char($1,'Day')"),
    ("dayofmonth", "extract(day from $1)"),
    ("dayofweek", "extract(dow from $1)+1"),
    ("dayofyear", "extract(doy from $1)"),
    ("hour", "extract(hour from $1)"),
    ("ifnull", "coalesce($1,$2)"),
    ("insert", "overlay($1 placing $4 from $2 for $3)"),
    ("lcase", "lower($1)"),
    ("left", "substring($1 for $2)"),
    ("length", "length(trim(trailing from $1))"),
    ("locate", "position($1 in $2)"),
    ("locate", "($3*sign(position($1 in substring($2 from $3)))+position($1 in substring($2 from $3)))"),
    ("log", "ln($1)"),
    ("log10", "log($1)"),
    ("minute", "extract(minute from $1)"),
    ("month", "extract(month from $1)"),
    ("monthname", "to_char($1,'Month')"),
    ("power", "pow($1,$2)"),
    ("quarter", "extract(quarter from $1)"),
    ("right", "substring($1 from (length($1)+1-($2)))"),
    ("second", "extract(second from $1)"),
    ("space", "repeat(' ',$1)"),
    ("substring", "substr($1,$2)"),
    ("substring", "substr($1,$2,$3)"),
    ("truncate", "trunc($1,$2)"),
    ("ucase", "upper($1)"),
    ("user", "user"),
    ("week", "extract(week from $1)"),
    ("year", "extract(year from $1)"),
];

/// Deeper braces are left for the server to reject, since some translations repeat their arguments.
const MAX_DEPTH: usize = 8;

/// Returns `sql` with its escapes translated. An unknown escape is left unchanged, and SQLite's driver has none.
pub fn translate_escapes(sql: String, syntax: Syntax) -> String {
    if syntax == Syntax::Sqlite || !sql.contains('{') {
        return sql;
    }
    let mut translated = String::with_capacity(sql.len());
    let mut brace_offsets = Vec::new();
    for (_, text) in scan(&sql, syntax) {
        if text == "{" {
            brace_offsets.push(translated.len());
        } else if text == "}"
            && let Some(offset) = brace_offsets.pop()
            && brace_offsets.len() < MAX_DEPTH
            && let Some(replacement) = translate_escape(translated[offset + 1..].trim_start(), syntax)
        {
            translated.truncate(offset);
            translated.extend([" ", &replacement, " "]);
            continue;
        }
        translated.push_str(text);
    }
    translated
}

/// `escape` is the text between the braces.
fn translate_escape(escape: &str, syntax: Syntax) -> Option<String> {
    let (_, keyword) = scan(escape, syntax).next()?;
    let body = &escape[keyword.len()..];
    Some(match (keyword.to_ascii_lowercase().as_str(), syntax) {
        ("d", Syntax::Postgres) => format!("DATE {body}"),
        ("t", Syntax::Postgres) => format!("TIME {body}"),
        ("ts", Syntax::Postgres) => format!("TIMESTAMP {body}"),
        ("d" | "t" | "ts", _) | ("oj", Syntax::Postgres) => body.to_owned(),
        ("escape", _) => format!("ESCAPE {body}"),
        ("call", Syntax::Postgres) => format!("SELECT * FROM {body}{}", if body.contains('(') { "" } else { "()" }),
        ("call", _) => format!("CALL {body}"),
        ("fn", _) => translate_function(body, syntax).unwrap_or_else(|| body.to_owned()),
        _ => return None,
    })
}

/// Returns None for a call that the server understands as it is.
fn translate_function(call: &str, syntax: Syntax) -> Option<String> {
    let (name, rest) = call.split_once('(')?;
    let name = name.trim().to_ascii_lowercase();
    let arguments = split_arguments(rest.trim_end().strip_suffix(')')?, syntax);
    match (syntax, name.as_str(), arguments.as_slice()) {
        (Syntax::MySql, "convert", [value, jdbc_type]) => translate_mysql_conversion(value, jdbc_type),
        (Syntax::MySql, ..) => None,
        (_, "concat", _) => Some(format!("({})", arguments.join("||"))),
        (_, "timestampadd", [unit, count, time]) => Some(match parse_interval_unit(unit)?.as_str() {
            "quarter" => format!("(CAST(({count})*3||' month' as interval)+{time})"),
            unit => format!("(CAST({count}||' {unit}' as interval)+{time})"),
        }),
        (_, "timestampdiff", [unit, start, end]) => parse_interval_unit(unit)
            .filter(|unit| ["day", "hour", "minute", "second"].contains(&unit.as_str()))
            .map(|unit| format!("extract({unit} from (({end})-({start})))")),
        _ => {
            let has_argument_count = |template: &str| {
                (1..=4).filter(|number| template.contains(&format!("${number}"))).count() == arguments.len()
            };
            let (_, template) = POSTGRES_FUNCTIONS
                .iter()
                .find(|(function, template)| *function == name && has_argument_count(template))?;
            let mut segments = template.split('$');
            let mut sql = segments.next()?.to_owned();
            for segment in segments {
                sql.extend([arguments[usize::from(segment.as_bytes()[0] - b'1')].as_str(), &segment[1..]]);
            }
            Some(sql)
        }
    }
}

fn translate_mysql_conversion(value: &str, jdbc_type: &str) -> Option<String> {
    Some(match jdbc_type.trim().to_ascii_uppercase().trim_start_matches("SQL_") {
        "BIGINT" | "BIT" | "INTEGER" => format!("0 + {value}"),
        "DECIMAL" | "DOUBLE" | "FLOAT" | "REAL" => format!("0.0 + {value}"),
        "LONGVARCHAR" | "SMALLINT" | "TINYINT" | "VARCHAR" => format!("CONCAT({value})"),
        "BINARY" | "LONGVARBINARY" | "VARBINARY" => format!("CAST({value} AS BINARY)"),
        "TIMESTAMP" => format!("CAST({value} AS DATETIME)"),
        sql_type @ ("CHAR" | "DATE" | "TIME") => format!("CAST({value} AS {sql_type})"),
        _ => return None,
    })
}

/// Returns `day` for `SQL_TSI_DAY`.
fn parse_interval_unit(constant: &str) -> Option<String> {
    constant.trim().to_ascii_lowercase().strip_prefix("sql_tsi_").map(str::to_owned)
}

/// Splits `list` at its top-level commas, and drops its comments.
fn split_arguments(list: &str, syntax: Syntax) -> Vec<String> {
    let mut arguments = Vec::new();
    let mut argument = String::new();
    let mut depth = 0;
    for (token, text) in scan(list, syntax) {
        depth += i32::from(matches!(text, "(" | "[")) - i32::from(matches!(text, ")" | "]"));
        match token {
            TokenKind::Symbol if text == "," && depth == 0 => arguments.push(std::mem::take(&mut argument)),
            TokenKind::Comment => argument.push(' '),
            _ => argument.push_str(text),
        }
    }
    arguments.extend((!argument.trim().is_empty()).then_some(argument));
    arguments
}
