//! Java expressions: all operators but assignment and `instanceof`, and the commonly used methods.

use super::parser::{Grammar, ParseResult, Parser};
use super::{Comparison, Expression, Literal, Node, Operator, ParseError, format_pattern, functions};

// A method's argument count includes its receiver.
functions! {
    Conditional "?:" [3, 3], Negate "-" [1, 1], Not "!" [1, 1], Complement "~" [1, 1], Element "[]" [2, 2],
    AsInt "(int)" | ".intValue" [1, 1], AsLong "(long)" | ".longValue" [1, 1], AsFloat "(float)" | ".floatValue" [1, 1],
    AsDouble "(double)" | ".doubleValue" [1, 1], AsChar "(char)" | ".charValue" [1, 1],
    IdentityCast "(String)" | "(Long)" | "(Integer)" | "(Double)" | "(Boolean)" | "(Object)" | "(boolean)" [1, 1],
    Unbox ".booleanValue" | ".intern" [1, 1], NewString "new String" [0, 2], NewArray "new []" [0, 0],
    Equals ".equals" [2, 2], CompareTo ".compareTo" [2, 2], HashCode ".hashCode" [1, 1],
    ToString ".toString" | "Boolean.toString" | "Character.toString" [1, 1],
    IntegerToString "Long.toString" | "Integer.toString" [1, 1], DoubleToString "Double.toString" [1, 1],
    ValueOf "String.valueOf" [1, 1], Format "String.format" [1, 99],
    Length ".length" [1, 1], IsEmpty ".isEmpty" [1, 1], Trim ".trim" [1, 1], ToUpperCase ".toUpperCase" [1, 1],
    ToLowerCase ".toLowerCase" [1, 1], Substring ".substring" [2, 3], CharAt ".charAt" [2, 2],
    IndexOf ".indexOf" [2, 3], LastIndexOf ".lastIndexOf" [2, 3], StartsWith ".startsWith" [2, 3],
    EndsWith ".endsWith" [2, 2], Contains ".contains" [2, 2], Concat ".concat" [2, 2],
    EqualsIgnoreCase ".equalsIgnoreCase" [2, 2], CompareToIgnoreCase ".compareToIgnoreCase" [2, 2],
    Replace ".replace" [3, 3], ReplaceAll ".replaceAll" [3, 3], ReplaceFirst ".replaceFirst" [3, 3],
    Matches ".matches" [2, 2], Split ".split" [2, 3], GetBytes ".getBytes" [1, 2],
    NewBuilder "new StringBuilder" | "new StringBuffer" [0, 1], Append ".append" [2, 2], Reverse ".reverse" [1, 1],
    UrlEncode "URLEncoder.encode" [1, 2], UrlDecode "URLDecoder.decode" [1, 2], RandomUuid "UUID.randomUUID" [0, 0],
    IsDigit "Character.isDigit" [1, 1], IsLetter "Character.isLetter" [1, 1],
    ParseInt "Integer.parseInt" | "Integer.valueOf" | "new Integer" [1, 2],
    ParseLong "Long.parseLong" | "Long.valueOf" | "new Long" [1, 2],
    ParseDouble "Double.parseDouble" | "Double.valueOf" | "new Double" [1, 1],
    ParseFloat "Float.parseFloat" | "Float.valueOf" | "new Float" [1, 1],
    ParseBoolean "Boolean.parseBoolean" | "Boolean.valueOf" | "new Boolean" [1, 1],
    IsNan ".isNaN" | "Double.isNaN" [1, 1],
    Abs ".abs" | "Math.abs" [1, 1], Min ".min" | "Math.min" [2, 2], Max ".max" | "Math.max" [2, 2],
    Round "Math.round" [1, 1], Floor "Math.floor" [1, 1], Ceil "Math.ceil" [1, 1], Rint "Math.rint" [1, 1],
    Pow "Math.pow" [2, 2], Sqrt "Math.sqrt" [1, 1], Exp "Math.exp" [1, 1], Log "Math.log" [1, 1],
    Log10 "Math.log10" [1, 1], Sin "Math.sin" [1, 1], Cos "Math.cos" [1, 1], Tan "Math.tan" [1, 1],
    Asin "Math.asin" [1, 1], Acos "Math.acos" [1, 1], Atan "Math.atan" [1, 1], Atan2 "Math.atan2" [2, 2],
    ToRadians "Math.toRadians" [1, 1], ToDegrees "Math.toDegrees" [1, 1], Random "Math.random" [0, 0],
    Signum ".signum" | "Math.signum" [1, 1],
    NewDecimal "new BigDecimal" [1, 1], DecimalOf "BigDecimal.valueOf" [1, 1], Add ".add" [2, 2],
    Subtract ".subtract" [2, 2], Multiply ".multiply" [2, 2], Divide ".divide" [2, 4], Remainder ".remainder" [2, 2],
    NegateDecimal ".negate" [1, 1], SetScale ".setScale" [2, 3], Scale ".scale" [1, 1], Precision ".precision" [1, 1],
    MovePointLeft ".movePointLeft" [2, 2], MovePointRight ".movePointRight" [2, 2],
    StripTrailingZeros ".stripTrailingZeros" [1, 1], ToPlainString ".toPlainString" [1, 1],
    NewDate "new Date" [0, 1], NewTimestamp "new Timestamp" [1, 1], Now "System.currentTimeMillis" [0, 0],
    GetTime ".getTime" [1, 1], After ".after" [2, 2], Before ".before" [2, 2], GetYear ".getYear" [1, 1],
    GetMonth ".getMonth" [1, 1], GetDate ".getDate" [1, 1], GetDay ".getDay" [1, 1], GetHours ".getHours" [1, 1],
    GetMinutes ".getMinutes" [1, 1], GetSeconds ".getSeconds" [1, 1],
    NewDateFormat "new SimpleDateFormat" [1, 1], NewNumberFormat "new DecimalFormat" [1, 1],
    FormatValue ".format" [2, 2], ParseValue ".parse" [2, 2],
}

/// The classes of `java.lang`, which need no package qualifier.
const JAVA_LANG_CLASSES: [&str; 11] = [
    "Math",
    "String",
    "Integer",
    "Long",
    "Double",
    "Float",
    "Boolean",
    "Character",
    "System",
    "StringBuilder",
    "StringBuffer",
];
const OTHER_CLASSES: [&str; 9] = [
    "java.math.BigDecimal",
    "java.math.RoundingMode",
    "java.net.URLDecoder",
    "java.net.URLEncoder",
    "java.sql.Timestamp",
    "java.text.DecimalFormat",
    "java.text.SimpleDateFormat",
    "java.util.Date",
    "java.util.UUID",
];
/// In the order of BigDecimal's `ROUND_*` constants.
const ROUNDING_MODES: [&str; 8] =
    ["UP", "DOWN", "CEILING", "FLOOR", "HALF_UP", "HALF_DOWN", "HALF_EVEN", "UNNECESSARY"];

static GRAMMAR: Grammar<Function> = Grammar {
    operators: &[
        ("*", Operator::Multiply, 10),
        ("/", Operator::Divide, 10),
        ("%", Operator::Remainder, 10),
        ("+", Operator::Add, 9),
        ("-", Operator::Subtract, 9),
        ("<<", Operator::ShiftLeft, 8),
        (">>>", Operator::ShiftRightUnsigned, 8),
        (">>", Operator::ShiftRight, 8),
        ("<=", Operator::Compare(Comparison::LessOrEqual), 7),
        (">=", Operator::Compare(Comparison::GreaterOrEqual), 7),
        ("<", Operator::Compare(Comparison::Less), 7),
        (">", Operator::Compare(Comparison::Greater), 7),
        ("==", Operator::Compare(Comparison::Equal), 6),
        ("!=", Operator::Compare(Comparison::NotEqual), 6),
        ("&&", Operator::LogicalAnd, 2),
        ("||", Operator::LogicalOr, 1),
        ("&", Operator::And, 5),
        ("^", Operator::Xor, 4),
        ("|", Operator::Or, 3),
    ],
    parse_operand,
    skip_comment,
};

fn skip_comment(text: &str) -> Option<&str> {
    match text.strip_prefix("//") {
        Some(comment) => Some(comment.split_once('\n').map_or("", |(_, rest)| rest)),
        None => Some(text.strip_prefix("/*")?.split_once("*/")?.1),
    }
}

type JavaParser<'a> = Parser<'a, Function>;

pub fn parse(text: &str) -> Result<Expression<Function>, ParseError> {
    let mut parser = Parser::new(text, &GRAMMAR);
    let root = parse_conditional(&mut parser)?;
    parser.finish(root)
}

/// Whether `text` uses syntax, a class or a method that has no native version.
pub fn needs_jvm(text: &str) -> bool {
    matches!(parse(text), Err(ParseError::Unsupported(_)))
}

fn parse_conditional(parser: &mut JavaParser<'_>) -> ParseResult<Node<Function>> {
    let condition = parser.parse_chain(0)?;
    if parser.consume_token("instanceof") {
        return Err(ParseError::Unsupported("The Java operator instanceof".into()));
    }
    if !parser.consume_token("?") {
        return Ok(condition);
    }
    parser.enter_nesting()?;
    let then_branch = parse_conditional(parser)?;
    parser.expect(":")?;
    let else_branch = parse_conditional(parser)?;
    parser.depth -= 1;
    Ok(Node::Call(Function::Conditional, vec![condition, then_branch, else_branch]))
}

fn parse_operand(parser: &mut JavaParser<'_>) -> ParseResult<Node<Function>> {
    if parser.consume_token("++") || parser.consume_token("--") {
        return Err(ParseError::Unsupported("Changing a field with ++ or --".into()));
    }
    parser.consume_token("+");
    if let Some(function) = parse_prefix_operator(parser) {
        parser.enter_nesting()?;
        return Ok(Node::Call(function, vec![parse_operand(parser)?]));
    }
    let mut node = parse_primary(parser)?;
    loop {
        node = if parser.consume_token("[") {
            let index = parse_conditional(parser)?;
            parser.expect("]")?;
            Node::Call(Function::Element, vec![node, index])
        } else if parser.consume_token(".") {
            let name = format!(".{}", parser.read_identifier());
            if name == ".length" && parser.peek() != Some('(') {
                Node::Call(Function::Length, vec![node])
            } else {
                parse_call(parser, &name, Some(node))?
            }
        } else {
            return Ok(node);
        };
        parser.enter_nesting()?;
    }
}

/// Parses a unary minus, a negation, a complement or a cast.
fn parse_prefix_operator(parser: &mut JavaParser<'_>) -> Option<Function> {
    let start = parser.rest;
    let spelling = match ["-", "!", "~", "("].into_iter().find(|sign| parser.consume_token(sign))? {
        "(" => {
            let cast = format!("({})", parser.read_identifier());
            parser.consume_token(")").then_some(cast)
        }
        sign => Some(sign.into()),
    };
    let function = spelling.and_then(|spelling| Function::find(&spelling));
    if function.is_none() {
        parser.rest = start;
    }
    Some(function?.0)
}

fn parse_primary(parser: &mut JavaParser<'_>) -> ParseResult<Node<Function>> {
    match parser.peek() {
        Some('0'..='9' | '.') => {
            let numeral = parser.read_numeral();
            parse_number_literal(numeral)
                .map_or_else(|| parser.fail_syntax(format!("{numeral} is not a number")), |n| Ok(Node::Literal(n)))
        }
        Some('"') => Ok(Node::Literal(Literal::Text(String::from_utf16_lossy(&parse_quoted_text(parser, '"')?)))),
        Some('\'') => match parse_quoted_text(parser, '\'')?[..] {
            [unit] => Ok(Node::Literal(Literal::Char(unit))),
            _ => parser.fail_syntax("a char literal must have one character; use double quotes for a string".into()),
        },
        Some(c) if c.is_alphabetic() || c == '_' || c == '$' => parse_name(parser),
        _ if parser.consume_token("(") => {
            let inner = parse_conditional(parser)?;
            parser.expect(")")?;
            let is_type_name = matches!(inner, Node::Field(_));
            if is_type_name && parser.peek().is_some_and(|next| next.is_alphanumeric() || "_$(\"'".contains(next)) {
                return Err(ParseError::Unsupported("This Java cast".into()));
            }
            Ok(inner)
        }
        _ => parser.fail_expected("a value"),
    }
}

fn parse_number_literal(numeral: &str) -> Option<Literal> {
    let text = numeral.replace('_', "").to_ascii_lowercase();
    let hex = text.strip_prefix("0x");
    if hex.is_none() && text.contains(['.', 'e', 'd', 'f']) {
        return match text.strip_suffix('f') {
            Some(digits) => digits.parse().ok().map(Literal::Float),
            None => text.strip_suffix('d').unwrap_or(&text).parse().ok().map(Literal::Double),
        };
    }
    let digits = hex.unwrap_or(&text);
    let radix = hex.map_or(if digits.starts_with('0') { 8 } else { 10 }, |_| 16);
    match digits.strip_suffix('l') {
        Some(digits) => u64::from_str_radix(digits, radix).ok().map(|bits| Literal::Long(bits as i64)),
        None => {
            let bits = u32::from_str_radix(digits, radix).ok().filter(|bits| radix != 10 || *bits <= 1 << 31)?;
            Some(Literal::Int(bits as i32))
        }
    }
}

fn parse_quoted_text(parser: &mut JavaParser<'_>, quote: char) -> ParseResult<Vec<u16>> {
    let mut units = Vec::new();
    parser.rest = &parser.rest[1..];
    loop {
        units.extend(parser.take_while(|c| c != quote && c != '\\' && c != '\n').encode_utf16());
        if let Some(rest) = parser.rest.strip_prefix(quote) {
            parser.rest = rest;
            return Ok(units);
        }
        let Some(escape) = parser.rest.strip_prefix('\\') else {
            return parser.fail_syntax("a quote is not closed".into());
        };
        let octal_length =
            escape.bytes().take(if escape < "4" { 3 } else { 2 }).take_while(|b| matches!(b, b'0'..=b'7')).count();
        let (unit, length) = match escape.chars().next() {
            Some('u') => (escape.get(1..5).and_then(|hex| u16::from_str_radix(hex, 16).ok()), 5),
            Some('0'..='7') => (u16::from_str_radix(&escape[..octal_length], 8).ok(), octal_length),
            letter => {
                let index = letter.and_then(|letter| "btnfr\"'\\".find(letter));
                (index.map(|index| b"\x08\t\n\x0c\r\"'\\"[index].into()), 1)
            }
        };
        let Some(unit) = unit else {
            return parser.fail_syntax("invalid escape sequence; write a backslash as \\\\".into());
        };
        units.push(unit);
        parser.rest = &escape[length..];
    }
}

/// Parses a field, a keyword, a constructor call, or a static member of a class.
fn parse_name(parser: &mut JavaParser<'_>) -> ParseResult<Node<Function>> {
    let identifier = parser.read_identifier();
    let is_package = ["java", "javax", "org", "com", "net", "sun"].contains(&identifier) && {
        let start = parser.rest;
        let is_qualified =
            parser.consume_token(".") && !parser.read_identifier().is_empty() && parser.consume_token(".");
        parser.rest = start;
        is_qualified
    };
    match identifier {
        "null" => Ok(Node::Literal(Literal::Null)),
        "true" | "false" => Ok(Node::Literal(Literal::Boolean(identifier == "true"))),
        "new" => {
            let first_segment = parser.read_identifier();
            if parser.consume_token("[") {
                return parse_array(parser, first_segment);
            }
            let name = format!("new {}", parse_class_name(parser, first_segment)?);
            parse_call(parser, &name, None)
        }
        _ if is_package || JAVA_LANG_CLASSES.contains(&identifier) && parser.peek() == Some('.') => {
            let class_name = parse_class_name(parser, identifier)?;
            if !parser.consume_token(".") {
                return Err(ParseError::Unsupported(format!("A cast to {class_name}")));
            }
            let name = format!("{class_name}.{}", parser.read_identifier());
            find_constant(&name).map_or_else(|| parse_call(parser, &name, None), |constant| Ok(Node::Literal(constant)))
        }
        _ if parser.peek() == Some('(') => Err(ParseError::Unsupported(format!("The Java method {identifier}"))),
        _ => Ok(parser.intern_field(identifier)),
    }
}

/// Parses `] { a, b }` after `new Object[`.
fn parse_array(parser: &mut JavaParser<'_>, element_type: &str) -> ParseResult<Node<Function>> {
    if !["Object", "String"].contains(&element_type) || !parser.consume_token("]") || !parser.consume_token("{") {
        return Err(ParseError::Unsupported("A Java array other than new Object[] {…} or new String[] {…}".into()));
    }
    let mut elements = Vec::new();
    while !parser.consume_token("}") {
        elements.push(parse_conditional(parser)?);
        if parser.peek() != Some('}') {
            parser.expect(",")?;
        }
    }
    Ok(Node::Call(Function::NewArray, elements))
}

/// Parses the rest of a qualified class name, and returns the simple name.
fn parse_class_name<'a>(parser: &mut JavaParser<'a>, mut last_segment: &'a str) -> ParseResult<&'a str> {
    let mut name = last_segment.to_owned();
    while !last_segment.starts_with(char::is_uppercase) && parser.consume_token(".") {
        last_segment = parser.read_identifier();
        name.extend([".", last_segment]);
    }
    let is_supported =
        JAVA_LANG_CLASSES.contains(&name.trim_start_matches("java.lang.")) || OTHER_CLASSES.contains(&&*name);
    if is_supported { Ok(last_segment) } else { Err(ParseError::Unsupported(format!("The Java class {name}"))) }
}

fn find_constant(name: &str) -> Option<Literal> {
    Some(match name {
        "Boolean.TRUE" | "Boolean.FALSE" => Literal::Boolean(name == "Boolean.TRUE"),
        "Math.PI" => Literal::Double(std::f64::consts::PI),
        "Math.E" => Literal::Double(std::f64::consts::E),
        "Integer.MAX_VALUE" => Literal::Int(i32::MAX),
        "Integer.MIN_VALUE" => Literal::Int(i32::MIN),
        "Long.MAX_VALUE" => Literal::Long(i64::MAX),
        "Long.MIN_VALUE" => Literal::Long(i64::MIN),
        "Double.MAX_VALUE" => Literal::Double(f64::MAX),
        "Double.NaN" => Literal::Double(f64::NAN),
        "BigDecimal.ZERO" => Literal::Decimal(0.into()),
        "BigDecimal.ONE" => Literal::Decimal(1.into()),
        "BigDecimal.TEN" => Literal::Decimal(10.into()),
        _ => {
            let mode = name.strip_prefix("RoundingMode.").or(name.strip_prefix("BigDecimal.ROUND_"))?;
            Literal::Int(ROUNDING_MODES.iter().position(|mode_name| *mode_name == mode)? as i32)
        }
    })
}

fn parse_call(
    parser: &mut JavaParser<'_>,
    name: &str,
    receiver: Option<Node<Function>>,
) -> ParseResult<Node<Function>> {
    let build_unsupported_error =
        |detail: &str| ParseError::Unsupported(format!("Java's {}{detail}", name.trim_start_matches('.')));
    let (function, argument_counts) = Function::find(name).ok_or_else(|| build_unsupported_error(""))?;
    parser.expect("(")?;
    let explicit_arguments = parser.parse_arguments(",", parse_conditional)?;
    let detail = format!(" with {} arguments", explicit_arguments.len());
    let arguments: Vec<_> = receiver.into_iter().chain(explicit_arguments).collect();
    if !argument_counts.contains(&arguments.len()) {
        return Err(build_unsupported_error(&detail));
    }
    match (function, &arguments[..]) {
        (Function::NewDate, [argument]) if is_string(argument) => {
            return Err(build_unsupported_error(" with a String"));
        }
        (Function::Format, [Node::Literal(Literal::Text(pattern)), ..]) => {
            if let Err(problem @ ParseError::Unsupported(_)) = format_pattern::parse(pattern) {
                return Err(problem);
            }
        }
        _ => {}
    }
    Ok(Node::Call(function, arguments))
}

/// Whether `node` is a String regardless of the field types.
fn is_string(node: &Node<Function>) -> bool {
    use Function::*;
    match node {
        Node::Literal(literal) => matches!(literal, Literal::Text(_)),
        Node::Field(_) => false,
        Node::Chain(first, operations) => {
            operations.iter().all(|(operator, _)| *operator == Operator::Add)
                && (is_string(first) || operations.iter().any(|(_, operand)| is_string(operand)))
        }
        Node::Call(function, _) => matches!(
            function,
            ToString
                | ValueOf
                | Format
                | Trim
                | ToUpperCase
                | ToLowerCase
                | Substring
                | Concat
                | Replace
                | ReplaceAll
                | ReplaceFirst
                | FormatValue
        ),
    }
}
