//! Parses OpenFormula as libformula, the Formula step's library, does.

use super::parser::{Grammar, ParseResult, Parser};
use super::{Comparison, Expression, Literal, Node, Operator, ParseError, functions};

/// The maximum argument count of a variadic function, and of one whose extra arguments libformula ignores.
const VARIADIC: usize = usize::MAX;

// All functions that libformula 9.2 registers, plus ROUND and LOG.
functions! {
    Negate "-" [1, 1], Percent "%" [1, 1], Array "{}" [0, VARIADIC],
    If "IF" [2, VARIADIC], IfNa "IFNA" [2, VARIADIC], Choose "CHOOSE" [2, VARIADIC], And "AND" [1, VARIADIC],
    Or "OR" [1, VARIADIC], Xor "XOR" [1, VARIADIC], Not "NOT" [1, 1], True "TRUE" [0, 0], False "FALSE" [0, 0],
    Na "NA" [0, 0], Null "NULL" [0, VARIADIC], Error "ERROR" [1, 2], Equals "EQUALS" [2, 2], In "IN" [2, VARIADIC],
    Lookup "LOOKUP" [1, 1], IsBlank "ISBLANK" [1, VARIADIC], IsNa "ISNA" [1, 1], IsErr "ISERR" [1, 1],
    IsError "ISERROR" [1, 1], IsText "ISTEXT" [1, 1], IsNonText "ISNONTEXT" [1, 1], IsNumber "ISNUMBER" [1, VARIADIC],
    IsLogical "ISLOGICAL" [1, VARIADIC], IsEven "ISEVEN" [1, VARIADIC], IsOdd "ISODD" [1, VARIADIC],
    IsRef "ISREF" [1, VARIADIC], HasChanged "HASCHANGED" [0, VARIADIC],
    Abs "ABS" [1, VARIADIC], Int "INT" [1, 1], Round "ROUND" [1, 2], Even "EVEN" [1, VARIADIC], Odd "ODD" [1, VARIADIC],
    Mod "MOD" [2, 2], N "N" [1, VARIADIC], Value "VALUE" [1, VARIADIC], Pi "PI" [0, 0], Power "POWER" [2, 2],
    Sqrt "SQRT" [1, 1], Exp "EXP" [1, 1], Ln "LN" [1, 1], Log "LOG" [1, 2], Log10 "LOG10" [1, 1], Sin "SIN" [1, 1],
    Cos "COS" [1, 1], Asin "ASIN" [1, 1], Acos "ACOS" [1, 1], Acosh "ACOSH" [1, 1], Atan "ATAN" [1, 1],
    Atan2 "ATAN2" [2, 2],
    Sum "SUM" [1, VARIADIC], SumA "SUMA" [1, VARIADIC], Average "AVERAGE" [1, VARIADIC],
    AverageA "AVERAGEA" [1, VARIADIC], Min "MIN" [0, VARIADIC], MinA "MINA" [0, VARIADIC], Max "MAX" [0, VARIADIC],
    MaxA "MAXA" [0, VARIADIC], Var "VAR" [2, VARIADIC], Count "COUNT" [1, VARIADIC], CountA "COUNTA" [1, VARIADIC],
    CountBlank "COUNTBLANK" [1, 1],
    Len "LEN" [1, VARIADIC], Left "LEFT" [1, 2], Right "RIGHT" [1, 2], Mid "MID" [3, 3], Find "FIND" [2, 3],
    Search "SEARCH" [2, 3], StringCount "STRINGCOUNT" [2, 2], Like "LIKE" [2, 2], Upper "UPPER" [1, 1],
    Lower "LOWER" [1, 1], Proper "PROPER" [1, 1], Trim "TRIM" [1, VARIADIC], Clean "CLEAN" [1, 2], Asc "ASC" [1, 1],
    Substitute "SUBSTITUTE" [3, 4], Replace "REPLACE" [4, 4], Rept "REPT" [2, 2],
    Concatenate "CONCATENATE" [1, VARIADIC], Exact "EXACT" [2, 2], T "T" [1, VARIADIC], Char "CHAR" [1, VARIADIC],
    Unichar "UNICHAR" [1, VARIADIC], Code "CODE" | "UNICODE" [1, VARIADIC], Contains "CONTAINS" [2, 2],
    BeginsWith "BEGINSWITH" [2, 2], EndsWith "ENDSWITH" [2, 2],
    Text "TEXT" [1, VARIADIC], Fixed "FIXED" [1, 3], Dollar "DOLLAR" [1, 2], Message "MESSAGE" [1, VARIADIC],
    UrlEncode "URLENCODE" [1, 2], UrlBuilder "URLBUILDER" [2, 3],
    Date "DATE" [3, 3], Time "TIME" [3, 3], DateValue "DATEVALUE" [1, 1], TimeValue "TIMEVALUE" [1, 1],
    DateTimeValue "DATETIMEVALUE" [1, 1], ParseDate "PARSEDATE" [2, 4], DateDif "DATEDIF" [3, 3], Days "DAYS" [2, 2],
    Year "YEAR" [1, 1], Month "MONTH" [1, 1], Day "DAY" [1, 1], Hour "HOUR" [1, 1], Minute "MINUTE" [1, 1],
    Second "SECOND" [1, 1], Weekday "WEEKDAY" [1, 2], MonthEnd "MONTHEND" [1, 1], Now "NOW" [0, VARIADIC],
    Today "TODAY" [0, VARIADIC], Yesterday "YESTERDAY" [0, VARIADIC], PrevWeekday "PREVWEEKDAY" [0, 1],
    Index "INDEX" [2, 4], ArrayConcatenate "ARRAYCONCATENATE" [1, VARIADIC],
    ArrayContains "ARRAYCONTAINS" [1, VARIADIC], ArrayLeft "ARRAYLEFT" [1, 2], ArrayMid "ARRAYMID" [3, 3],
    ArrayRight "ARRAYRIGHT" [1, 2], NormalizeArray "NORMALIZEARRAY" [1, 2], CsvArray "CSVARRAY" [1, 4],
    CsvText "CSVTEXT" [1, 4], SequenceQuoter "SEQUENCEQUOTER" [1, 3],
}

static GRAMMAR: Grammar<Function> = Grammar {
    operators: &[
        ("^", Operator::Power, 5),
        ("*", Operator::Multiply, 4),
        ("/", Operator::Divide, 4),
        ("+", Operator::Add, 3),
        ("-", Operator::Subtract, 3),
        ("&", Operator::Concat, 2),
        ("<>", Operator::Compare(Comparison::NotEqual), 1),
        ("<=", Operator::Compare(Comparison::LessOrEqual), 1),
        (">=", Operator::Compare(Comparison::GreaterOrEqual), 1),
        ("<", Operator::Compare(Comparison::Less), 1),
        (">", Operator::Compare(Comparison::Greater), 1),
        ("=", Operator::Compare(Comparison::Equal), 1),
    ],
    parse_operand,
    skip_comment,
};

/// `--` starts a comment only if a line end follows it before the trailing white space. Otherwise it is two signs.
fn skip_comment(text: &str) -> Option<&str> {
    let comment = text.strip_prefix("--")?;
    Some(&comment[comment.trim_end().find(['\n', '\r'])?..])
}

pub fn parse(text: &str) -> Result<Expression<Function>, ParseError> {
    let mut parser = Parser::new(text, &GRAMMAR);
    parser.consume_token("=");
    let root = parser.parse_chain(0)?;
    parser.finish(root)
}

fn parse_operand(parser: &mut Parser<'_, Function>) -> ParseResult<Node<Function>> {
    let is_negated = !parser.consume_token("+") && parser.consume_token("-");
    let mut node = match parser.peek() {
        Some('0'..='9' | '.') => {
            let numeral = parser.read_numeral();
            let Ok(number) = numeral.parse() else { return parser.fail_syntax(format!("{numeral} is not a number")) };
            Node::Literal(Literal::Decimal(number))
        }
        Some('"') => Node::Literal(Literal::Text(decode_unicode_escapes(&parse_quoted_text(parser)?))),
        Some(c) if c.is_alphabetic() => parse_call(parser)?,
        _ if parser.consume_token("[") => {
            let name = if parser.rest.starts_with('"') {
                parse_quoted_text(parser)?
            } else {
                parser.take_while(|c| c != ']').into()
            };
            parser.expect("]")?;
            parser.intern_field(&name)
        }
        _ if parser.consume_token("{") => parse_array(parser)?,
        _ if parser.consume_token("(") => {
            let inner = parser.parse_chain(0)?;
            parser.expect(")")?;
            inner
        }
        _ => return parser.fail_expected("a value"),
    };
    if parser.consume_token("%") {
        node = Node::Call(Function::Percent, vec![node]);
    }
    Ok(if is_negated { Node::Call(Function::Negate, vec![node]) } else { node })
}

/// A doubled quote is an escaped quote.
fn parse_quoted_text(parser: &mut Parser<'_, Function>) -> ParseResult<String> {
    let mut parts = Vec::new();
    while parser.rest.starts_with('"') {
        parser.expect("\"")?;
        parts.push(parser.take_while(|c| c != '"'));
        parser.expect("\"")?;
    }
    Ok(parts.join("\""))
}

/// libformula's lexer replaces `\uXXXX` as Java's does: only after an odd number of backslashes.
fn decode_unicode_escapes(mut text: &str) -> String {
    let mut units = Vec::new();
    while let Some((prefix, escape)) = text.split_once('\\') {
        units.extend(prefix.encode_utf16());
        let digits = escape.trim_start_matches('u');
        let hex = digits.get(..4).filter(|hex| escape.starts_with('u') && !hex.starts_with('+'));
        let unit = hex.and_then(|hex| u16::from_str_radix(hex, 16).ok());
        let backslash_count = if escape.starts_with('\\') { 2 } else { 1 };
        units.extend(std::iter::repeat_n(unit.unwrap_or(b'\\'.into()), backslash_count));
        text = if unit.is_some() { &digits[4..] } else { &escape[backslash_count - 1..] };
    }
    units.extend(text.encode_utf16());
    String::from_utf16_lossy(&units)
}

/// Parses `1;2|3;4}` into an array of row arrays.
fn parse_array(parser: &mut Parser<'_, Function>) -> ParseResult<Node<Function>> {
    parser.enter_nesting()?;
    let mut rows = Vec::new();
    while !parser.consume_token("}") {
        if !rows.is_empty() && !parser.consume_token("|") {
            return parser.fail_expected("\";\", \"|\" or \"}\"");
        }
        let mut elements = vec![parser.parse_chain(0)?];
        while parser.consume_token(";") {
            elements.push(parser.parse_chain(0)?);
        }
        rows.push(Node::Call(Function::Array, elements));
    }
    Ok(Node::Call(Function::Array, rows))
}

/// An omitted argument, as in `IF([a];;1)`, is a null literal.
fn parse_argument(parser: &mut Parser<'_, Function>) -> ParseResult<Node<Function>> {
    if matches!(parser.peek(), Some(';' | ')')) { Ok(Node::Literal(Literal::Null)) } else { parser.parse_chain(0) }
}

fn parse_call(parser: &mut Parser<'_, Function>) -> ParseResult<Node<Function>> {
    let identifier = parser.read_identifier();
    if !parser.consume_token("(") {
        return parser.fail_syntax(format!(
            "write a field as [{identifier}], text as \"{identifier}\" and a function as {identifier}()"
        ));
    }
    let name = identifier.to_uppercase();
    let (function, argument_counts) =
        Function::find(&name).ok_or_else(|| ParseError::Unsupported(format!("The function {name}")))?;
    let arguments = parser.parse_arguments(";", parse_argument)?;
    if !argument_counts.contains(&arguments.len()) {
        let expected = match argument_counts.into_inner() {
            (min, VARIADIC) => format!("at least {min}"),
            (min, max) if min == max => min.to_string(),
            (min, max) => format!("{min} to {max}"),
        };
        return parser.fail_syntax(format!("the number of arguments of {name} is {expected}, not {}", arguments.len()));
    }
    Ok(Node::Call(function, arguments))
}
