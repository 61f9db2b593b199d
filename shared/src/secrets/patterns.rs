//! Finds secrets in free text by the syntax around them: URLs, options, headers, SQL, scripts and commands.
//!
//! The scan takes linear time: each pattern either consumes the text that it reads, or reads a bounded window.

use std::ops::Range;

use super::names::{MAX_NAME_BYTES, is_secret_name};

/// How far a pattern may read before it has decided that it matches.
const MAX_LOOKAHEAD_BYTES: usize = 512;
/// A URL's user name of this length, with no password, is an access token.
const MIN_TOKEN_USER_BYTES: usize = 20;
const MIN_TOKEN_BYTES: usize = 8;
const QUOTES: [char; 2] = ['"', '\''];
const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// A word of the text: letters, digits, `_`, `-` and `.`.
struct Word<'a> {
    name: &'a str,
    before: &'a str,
    after: &'a str,
    /// The latest program on this line that takes a password as an argument, or nothing.
    program: &'a str,
}

/// Finds a secret that follows a word, as a range of [`Word::after`].
type Pattern = fn(&Word<'_>) -> Option<Range<usize>>;

const PATTERNS: [Pattern; 8] = [
    find_url_password,
    find_oracle_password,
    find_prefixed_token,
    find_sql_password,
    find_program_password,
    find_private_key,
    find_paired_value,
    find_named_value,
];

const ORACLE_PROGRAMS: [&str; 6] = ["sqlplus", "sqlldr", "expdp", "impdp", "rman", "userid"];
const OTHER_PROGRAMS: [&str; 8] = ["mysql", "mysqldump", "mysqladmin", "mariadb", "sshpass", "curl", "sqlcmd", "bcp"];

/// The byte ranges of the secrets in `text`, in order. A range may hold only a variable.
pub(super) fn find_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    if !text.contains([' ', ':', '=', '>', '(']) {
        return ranges;
    }
    let mut offset = 0;
    let mut program = "";
    while let Some(gap) = text[offset..].find(is_name_character) {
        if text[offset..offset + gap].contains(['\n', '|', ';']) {
            program = "";
        }
        let start = offset + gap;
        offset = start + find_end(&text[start..], |character| !is_name_character(character));
        let word = Word { name: &text[start..offset], before: &text[..start], after: &text[offset..], program };
        let command = word.name.trim_end_matches(".exe");
        program = OTHER_PROGRAMS.into_iter().find(|program_name| *program_name == command).unwrap_or(program);
        // The scan does not skip to this range, since an earlier argument may be a URL with a secret.
        ranges.extend(find_password_argument(&word).map(|range| shift_range(range, offset)));
        // MySQL's clients take the password joined to its option.
        let is_mysql = program.starts_with("mysql") || program == "mariadb";
        let range = if is_mysql && word.name.starts_with("-p") && word.before.ends_with(' ') {
            Some(shift_range(find_argument(&text[start + 2..]), start + 2))
        } else {
            PATTERNS.iter().find_map(|pattern| pattern(&word)).map(|range| shift_range(range, offset))
        };
        if let Some(range) = range.filter(|range| !range.is_empty()) {
            offset = offset.max(range.end);
            ranges.push(range);
        }
    }
    ranges.sort_by_key(|range| range.start);
    ranges
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-' | '.')
}

fn shift_range(range: Range<usize>, offset: usize) -> Range<usize> {
    range.start + offset..range.end + offset
}

/// The offset of the first character that `is_end` accepts, or else the length of `text`.
fn find_end(text: &str, is_end: impl Fn(char) -> bool) -> usize {
    text.find(is_end).unwrap_or(text.len())
}

/// The start of `text`, up to its first line end or [`MAX_LOOKAHEAD_BYTES`].
fn get_lookahead(text: &str) -> &str {
    let window = &text[..text.floor_char_boundary(MAX_LOOKAHEAD_BYTES)];
    &window[..find_end(window, |character| LINE_ENDS.contains(&character))]
}

/// The offset of the first character at or after `offset` that is not a space or a tab.
fn skip_spaces(text: &str, offset: usize) -> usize {
    text.len() - text[offset..].trim_start_matches([' ', '\t']).len()
}

/// The content of the string literal that starts `text`. A doubled quote and a backslash both escape.
fn find_quoted(text: &str) -> Option<Range<usize>> {
    let quote = text.chars().next().filter(|character| QUOTES.contains(character))?;
    let mut characters = text.char_indices().skip(1).peekable();
    while let Some((index, character)) = characters.next() {
        let escapes_next =
            character == '\\' || character == quote && characters.peek().is_some_and(|next| next.1 == quote);
        if escapes_next {
            characters.next();
        } else if character == quote || LINE_ENDS.contains(&character) {
            return Some(1..index);
        }
    }
    Some(1..text.len())
}

/// The shell argument that starts `text`, without its quotes.
fn find_argument(text: &str) -> Range<usize> {
    find_quoted(text).unwrap_or_else(|| 0..find_end(text, char::is_whitespace))
}

/// `scheme://user:password@host`, where the password may hold `/`, `@`, `?` and `#` unescaped.
fn find_url_password(word: &Word<'_>) -> Option<Range<usize>> {
    let line = get_lookahead(word.after.strip_prefix("://")?);
    // A setting that is one URL may have a space in its password.
    let url = if word.before.is_empty() { line } else { &line[..find_end(line, char::is_whitespace)] };
    let url = url.split("://").next()?;
    let is_http = word.name.to_ascii_lowercase().starts_with("http");
    let user = &url[..find_end(url, |character| ":/?#[(=\"' ".contains(character))];
    let Some(rest) = url[user.len()..].strip_prefix(':') else {
        let (token, _) = user.rsplit_once('@')?;
        return (is_http && token.len() >= MIN_TOKEN_USER_BYTES).then(|| 3..3 + token.len());
    };
    // `host:8080/a@b` has a port and no password.
    let port = &rest[..find_end(rest, |character| "/?;,#: ".contains(character))];
    let is_port = !port.is_empty() && port.len() <= 5 && port.bytes().all(|byte| byte.is_ascii_digit())
        || port.starts_with("${") && port.ends_with('}') && !port.contains('@');
    let length = find_userinfo_end(rest)?;
    let precedes_path = rest[length..].contains('/');
    if is_port && (rest[..length].contains('=') || is_definite_host(user) && (is_http || !precedes_path)) {
        return None;
    }
    let start = 3 + user.len() + 1;
    Some(start..start + length)
}

fn is_definite_host(host: &str) -> bool {
    host.contains(['.', ':', '{']) || host == "localhost"
}

/// Finds the `@` in `text` that a host follows. If that is ambiguous it is the last one, which errs towards redacting
/// more.
fn find_userinfo_end(text: &str) -> Option<usize> {
    let is_host_character = |character: char| is_name_character(character) || ":[]${}%,".contains(character);
    let mut last_index = None;
    let mut last_before_path = None;
    for (index, _) in text.match_indices('@') {
        let rest = &text[index + 1..];
        let (host, tail) = rest.split_at(find_end(rest, |character| !is_host_character(character)));
        if is_definite_host(host) && tail.starts_with(['/', '?', '#', ';', '\\']) {
            return Some(index);
        }
        last_index = Some(index);
        if tail.starts_with('/') {
            last_before_path = last_index;
        }
    }
    last_before_path.or(last_index)
}

/// `jdbc:oracle:thin:user/password@host` and `sqlplus user/password@service`.
fn find_oracle_password(word: &Word<'_>) -> Option<Range<usize>> {
    let is_url = word.after.starts_with(':')
        && word
            .before
            .get(word.before.len().saturating_sub(7)..)
            .is_some_and(|end| end.eq_ignore_ascii_case("oracle:"));
    let command = word.name.trim_end_matches(".exe");
    let is_command = word.after.starts_with([' ', '='])
        && ORACLE_PROGRAMS.iter().any(|program_name| program_name.eq_ignore_ascii_case(command));
    if !is_url && !is_command {
        return None;
    }
    let line = get_lookahead(word.after);
    let mut start = skip_spaces(line, 1);
    while is_command && line[start..].starts_with('-') {
        start = skip_spaces(line, start + find_end(&line[start..], char::is_whitespace));
    }
    let user_length = find_end(&line[start..], |character| "/@ ".contains(character));
    let rest = line[start + user_length..].strip_prefix('/')?;
    let range = find_quoted(rest).unwrap_or_else(|| {
        let credentials = &rest[..find_end(rest, char::is_whitespace)];
        0..credentials.rfind('@').unwrap_or(credentials.len())
    });
    Some(shift_range(range, start + user_length + 1))
}

/// Kettle's `Encrypted 2be98a…`, and HTTP's `Bearer …` and `Basic …`.
fn find_prefixed_token(word: &Word<'_>) -> Option<Range<usize>> {
    if !matches!(word.name, "Encrypted" | "Bearer" | "bearer" | "Basic") {
        return None;
    }
    let rest = word.after.strip_prefix(' ')?;
    let token = &rest[..find_end(rest, |character| !(is_name_character(character) || "+/=~${}".contains(character)))];
    let is_token = match word.name {
        "Encrypted" => token.trim_matches(['-', '.']).bytes().all(|byte| byte.is_ascii_hexdigit()),
        // An ordinary word has only lower-case letters after its first.
        _ => token.bytes().skip(1).any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase() || byte == b'='),
    };
    (is_token && token.len() >= MIN_TOKEN_BYTES).then(|| 1..1 + token.len())
}

/// `PASSWORD 'secret'` and `IDENTIFIED BY secret`.
fn find_sql_password(word: &Word<'_>) -> Option<Range<usize>> {
    let is_identified_by = word.name.eq_ignore_ascii_case("by") && {
        let window = &word.before[word.before.ceil_char_boundary(word.before.len().saturating_sub(60))..];
        let mut words = window.split_whitespace().rev().take(3);
        words.any(|previous| previous.eq_ignore_ascii_case("identified"))
    };
    if !is_identified_by && !word.name.eq_ignore_ascii_case("password") {
        return None;
    }
    let start = skip_spaces(word.after, 0);
    let rest = &word.after[start..];
    let range = match find_quoted(rest) {
        // `password "` ends a string literal more often than it starts a password.
        Some(range) if is_identified_by || start > 0 && rest.starts_with('\'') => range,
        None if is_identified_by && !get_lookahead(rest).to_ascii_lowercase().starts_with("password ") => {
            0..find_end(rest, |character| character.is_whitespace() || character == ';')
        }
        _ => return None,
    };
    Some(shift_range(range, start))
}

/// `curl -u user:password`, `sshpass -p password`, `sqlcmd -P password` and `--password secret`.
fn find_program_password(word: &Word<'_>) -> Option<Range<usize>> {
    if !word.name.starts_with('-') || !word.after.starts_with(' ') {
        return None;
    }
    let start = skip_spaces(word.after, 0);
    let rest = &word.after[start..];
    let range = match (word.program, word.name) {
        ("curl", "-u" | "--user") => {
            let colon = get_lookahead(rest).split(' ').next()?.find(':')?;
            let end = find_argument(rest).end;
            (colon + 1).min(end)..end
        }
        ("sshpass", "-p") | ("sqlcmd" | "bcp", "-P") => find_argument(rest),
        (_, name) if !rest.starts_with(['-', '=']) && is_secret_name(name) => find_argument(rest),
        _ => return None,
    };
    Some(shift_range(range, start))
}

/// The string literal in `setPassword("secret")`, `getConnection(url, user, "secret")` and SQL's `PASSWORD('secret')`.
fn find_password_argument(word: &Word<'_>) -> Option<Range<usize>> {
    let arguments = word.after.strip_prefix('(')?;
    let argument_index = match word.name.rsplit('.').next()? {
        "getConnection" => 2,
        "UsernamePasswordCredentials" | "PasswordAuthentication" | "NTCredentials" => 1,
        name if name.eq_ignore_ascii_case("password") || name.starts_with("set") && is_secret_name(name) => 0,
        _ => return None,
    };
    let window = &arguments[..arguments.floor_char_boundary(MAX_LOOKAHEAD_BYTES)];
    let mut offset = 0_usize;
    let mut comma_count = 0_usize;
    let mut depth = 0_usize;
    while comma_count < argument_index {
        offset += window.get(offset..)?.find(['"', '\'', '(', ')', ','])?;
        match window.as_bytes()[offset] {
            b'(' => depth += 1,
            b')' => depth = depth.checked_sub(1)?,
            b',' => comma_count += usize::from(depth == 0),
            _ => offset += find_quoted(&window[offset..])?.end,
        }
        offset += 1;
    }
    let literal = arguments[offset..].trim_start();
    Some(shift_range(find_quoted(literal)?, word.after.len() - literal.len()))
}

/// The value that follows a secret name in `"id":"password","value":"secret"` and `name="password" value="secret"`.
fn find_paired_value(word: &Word<'_>) -> Option<Range<usize>> {
    let rest = word.after.strip_prefix(QUOTES)?.trim_start_matches([',', ' ', '\t', '\n', '\r']);
    let rest = rest.strip_prefix("\"value\"").or_else(|| rest.strip_prefix("value"))?;
    let literal = rest.trim_start().strip_prefix([':', '='])?.trim_start();
    if !is_secret_name(word.name) {
        return None;
    }
    Some(shift_range(find_quoted(literal)?, word.after.len() - literal.len()))
}

/// The body of a PEM private key.
fn find_private_key(word: &Word<'_>) -> Option<Range<usize>> {
    const LABEL_END: &str = "PRIVATE KEY-----";
    if !word.name.ends_with("-----BEGIN") {
        return None;
    }
    let start = get_lookahead(word.after).find(LABEL_END)? + LABEL_END.len();
    Some(start..word.after[start..].find("-----END").map_or(word.after.len(), |length| start + length))
}

/// The value of a secret name, in an option, an assignment, a header, JSON, XML or a call.
fn find_named_value(word: &Word<'_>) -> Option<Range<usize>> {
    let Word { name, before, after, .. } = *word;
    let previous = before.chars().next_back().unwrap_or('\n');
    // In `"name": "value"` and `map["name"] = "value"`, the operator follows the closing delimiters.
    let name_end = if QUOTES.contains(&previous) && after.starts_with(previous) {
        after.len() - after[1..].trim_start_matches(']').len()
    } else {
        0
    };
    let operator_offset = skip_spaces(after, name_end);
    let operator = after[operator_offset..].chars().next()?;
    let is_signature = matches!(previous, '?' | '&')
        && ["sig", "signature", "key"].iter().any(|parameter_name| name.eq_ignore_ascii_case(parameter_name));
    let is_start_tag = previous == '<'
        || previous == ':' && before[..before.len() - 1].trim_end_matches(is_name_character).ends_with('<');
    if !(is_start_tag || matches!(operator, '=' | ':' | ',')) || !(is_signature || is_secret_name(name)) {
        return None;
    }
    if is_start_tag && operator != '=' {
        let start_tag = get_lookahead(after).split_once('>').map(|(tag, _)| tag).filter(|tag| !tag.ends_with('/'))?;
        let content = &after[start_tag.len() + 1..];
        let length = content.strip_prefix("<![CDATA[").map_or_else(
            || find_end(content, |character| character == '<'),
            |_| content.find("]]>").map_or(content.len(), |end| end + 3),
        );
        // A placeholder such as `<password>` in a sentence has no end tag.
        return (content[length..].starts_with("</") || content.starts_with("<![CDATA["))
            .then(|| shift_range(0..length, start_tag.len() + 1));
    }
    let operator_end = operator_offset + 1;
    let start =
        skip_spaces(after, operator_end + usize::from(operator == '=' && after[operator_end..].starts_with("= ")));
    // SQL Server's Unicode literals have the prefix `N`.
    let start = start + usize::from(after[start..].starts_with("N'"));
    let value = &after[start..];
    let is_switch = name.starts_with('-') || before.strip_suffix('/').is_some_and(|rest| rest.ends_with([' ', '\t']));
    let trimmed_prefix = before.trim_end_matches([' ', '\t']);
    let starts_line = trimmed_prefix.is_empty() || trimmed_prefix.ends_with(LINE_ENDS);
    let is_spaced = operator_offset > name_end || start > operator_end;
    let range = match (operator, find_quoted(value)) {
        // `setVariable("PASSWORD", "secret")`
        (',', quoted_range) => {
            let callee = before.strip_suffix(QUOTES)?.trim_end_matches(' ').strip_suffix('(')?;
            quoted_range.filter(|_| name_end > 0 && callee.ends_with(is_name_character))?
        }
        // A message such as `unexpected token: 'x'` holds no secret.
        (':', Some(quoted_range)) if name_end > 0 || starts_line || trimmed_prefix.ends_with(['{', ',']) => {
            quoted_range
        }
        (':', None) if name_end == 0 && QUOTES.contains(&previous) => {
            0..find_end(value, |character| character == previous || character == '\n')
        }
        (':', None) if name_end == 0 && starts_line && is_spaced => {
            0..find_end(value, |character| LINE_ENDS.contains(&character))
        }
        // Kitchen's `/pass:secret`, `-pass:secret` and `"/pass:secret"`.
        (':', _) if is_switch && start <= operator_end => find_argument(value),
        (':', None) if before.ends_with("\"/") && !is_spaced => {
            0..find_end(value, |character| character == '"' || character == '\n')
        }
        // `"url?password=" + variable` ends a string literal.
        ('=', Some(_)) if !is_spaced && value[1..].trim_start_matches(' ').starts_with('+') => return None,
        ('=', Some(quoted_range)) => quoted_range,
        ('=', None) if !is_spaced => find_option_value(name, previous, value)?,
        // With spaces it is a line of a properties file, or else code that compares two columns.
        ('=', None) if LINE_ENDS.contains(&previous) && !get_lookahead(value).contains('(') => {
            0..find_end(value, |character| LINE_ENDS.contains(&character))
        }
        _ => return None,
    };
    Some(shift_range(range, start))
}

/// The unquoted value that starts `text`, of the option `name`. `previous` is the character before that name.
///
/// Passwords hold separators unescaped, so a separator ends the value only if another option follows it.
fn find_option_value(name: &str, previous: char, text: &str) -> Option<Range<usize>> {
    if text.starts_with('{')
        && let Some(end) = get_lookahead(text).find("};")
    {
        return Some(0..end + 1);
    }
    // `var tokens=line.split(",")` is a call.
    let window = get_lookahead(text);
    let is_call = window.trim_start_matches(is_name_character).starts_with('(') && window.contains(')');
    if is_call && previous.is_whitespace() {
        return None;
    }
    let starts_option = |rest: &str| {
        let window = rest[..rest.floor_char_boundary(MAX_NAME_BYTES)].trim_start_matches(' ');
        let length = find_end(window, |character| !is_name_character(character) && character != ' ');
        length > 0 && window[length..].starts_with('=') && !window[length + 1..].starts_with('=')
    };
    let (separator, allows_spaces) = match previous {
        '?' | '&' => ('&', false),
        ';' | ':' => (';', true),
        ',' | '(' => (',', false),
        _ => (';', window.split(';').nth(1).is_some_and(starts_option)),
    };
    let is_end = |&(index, character): &(usize, char)| {
        let rest = &text[index + character.len_utf8()..];
        let is_last = rest.chars().next().is_none_or(|next| next.is_whitespace() || ";,)\"'".contains(next));
        match character {
            '\n' | '\r' => true,
            ' ' | '\t' => !allows_spaces,
            '"' | '\'' | ';' if is_last => true,
            ')' => separator == ',' && (is_last || rest.starts_with(['(', '/'])),
            _ => character == separator && starts_option(rest),
        }
    };
    let value = &text[..text.char_indices().find(is_end).map_or(text.len(), |(index, _)| index)];
    // SQL's `password=?` and `a.token=b.token` hold no secret.
    let column = name.rsplit_once('.').map(|(_, column)| column);
    let is_join =
        column.is_some() && value.len() <= MAX_NAME_BYTES && value.rsplit_once('.').map(|(_, column)| column) == column;
    (!is_join && value.trim_end_matches([',', ')']) != "?").then_some(0..value.len())
}
