//! Column evaluation of formulas, Java expressions and regular expressions, against the row evaluators.

use std::sync::Arc;

use samovar_compute::expression::{Language, Program};
use samovar_compute::java_regex::{BatchRegex, Template, compile_partial_match};
use samovar_core::batch::BatchBuilder;
use samovar_shared::expression::{Expression, ParseError, formula, java};
use samovar_shared::value::{Field, Fields, FormatSettings, TextFormat, Value, ValueType};

use super::grammar::{FIELDS, Generator, Grammar};

const FORMULAS: &Grammar = &[
    (
        "T",
        r#"[s] ¦ [t] ¦ "a" ¦ """#,
        r#"(«T» & «T» & «N») ¦ IF(«B»; «T»; «T») ¦ IFNA(«T»; «T») ¦ UPPER(«T») ¦ LOWER(«T») ¦ TRIM(«T») ¦ LEFT(«T»; «I»)
        ¦ RIGHT(«T»; «I») ¦ MID(«T»; «I»; «I») ¦ SUBSTITUTE(«T»; «T»; «T») ¦ CONCATENATE(«N»; «T») ¦ TEXT(«D»; "yyyy/M/d H")"#,
    ),
    (
        "I",
        "[i] ¦ [j] ¦ 1 ¦ 2",
        "(«I» + «I») ¦ («I» * «I» - «I») ¦ MOD(«I»; «I») ¦ INT(«N») ¦ LEN(«T») ¦ YEAR(«D») ¦ MONTH(«D») ¦ DAY(«D»)
        ¦ HOUR(«D») ¦ MINUTE(«D») ¦ SECOND(«D») ¦ WEEKDAY(«D») ¦ DAYS(«D»; «D»)",
    ),
    (
        "N",
        "[i] ¦ [j] ¦ [x] ¦ [m] ¦ 0.25 ¦ 3",
        "«I» ¦ («N» + «N») ¦ («N» - «N») ¦ («N» * «N») ¦ («N» / «N») ¦ («N» ^ 2) ¦ (-(«N»)) ¦ ((«N»)%) ¦ ABS(«N»)
        ¦ ROUND(«N»; «I») ¦ ROUND(«N» / «N»; «I») ¦ ROUND(«N») ¦ IF(«B»; «N»; «N») ¦ IFNA(«N»; «N») ¦ SUM(«N»; «N»)
        ¦ MIN(«N»; «N») ¦ MAX(«N»; «N»; «N»)",
    ),
    (
        "B",
        "[b] ¦ TRUE() ¦ ([j] > 2)",
        "(«N» = «N») ¦ («N» <= «N») ¦ («T» <> «T») ¦ («T» > «T») ¦ («D» < «D») ¦ («B» = «B») ¦ AND(«B»; «B»; «I»)
        ¦ OR(«B»; «B») ¦ NOT(«B») ¦ ISBLANK(«N») ¦ ISERROR(«N») ¦ ISNA(«T») ¦ CONTAINS(«T»; «T») ¦ BEGINSWITH(«T»; «T»)
        ¦ ENDSWITH(«T»; «T»)",
    ),
    ("D", "[d] ¦ [e]", "IF(«B»; «D»; «D») ¦ IFNA(«D»; «D»)"),
];

const JAVA_EXPRESSIONS: &Grammar = &[
    (
        "T",
        r#"s ¦ t ¦ "a" ¦ """#,
        r#"(«T» + «N» + «B») ¦ («N» + «T» + «M») ¦ («B» ? «T» : null) ¦ «T».trim() ¦ «T».toUpperCase() ¦ «T».toLowerCase()
        ¦ «T».substring(«I») ¦ «T».substring(«I», «I») ¦ «T».concat(«T») ¦ «T».replace(«T», «T») ¦ String.valueOf(«N»)
        ¦ «T».replaceAll("(\\w)\\w", "$1") ¦ «M».toString() ¦ new java.text.SimpleDateFormat("yyyyMMdd").format(«D»)"#,
    ),
    (
        "I",
        "i ¦ j ¦ 1 ¦ 2 ¦ 2147483647",
        "(«I» + «I») ¦ («I» * «I» - «I») ¦ («I» / «I») ¦ («I» % «I») ¦ (-«I») ¦ ((int) «N») ¦ ((long) «N») ¦ Math.abs(«I»)
        ¦ Math.round(«N») ¦ «T».length() ¦ «T».indexOf(«T») ¦ Long.parseLong(«T») ¦ «D».getYear() ¦ «D».getMonth()
        ¦ «D».getDay() ¦ «D».getTime() ¦ «M».compareTo(«M») ¦ («B» ? «I» : «I»)",
    ),
    (
        "N",
        "x ¦ j ¦ 0.5",
        "(«N» + «I») ¦ («N» * «N») ¦ («N» / «N») ¦ («N» % «N») ¦ (-«N») ¦ Math.abs(«N») ¦ Math.floor(«N») ¦ Math.sqrt(«N»)
        ¦ Math.pow(«N», «N») ¦ «M».doubleValue() ¦ («B» ? «N» : «I»)",
    ),
    (
        "M",
        r#"m ¦ new java.math.BigDecimal("0.10")"#,
        "«M».add(«M») ¦ «M».subtract(«M») ¦ «M».multiply(«M») ¦ «M».negate() ¦ «M».abs() ¦ «M».setScale(1, «I»)
        ¦ java.math.BigDecimal.valueOf(«N»)",
    ),
    (
        "B",
        "b ¦ true ¦ (j > 2)",
        r#"(«N» == «N») ¦ («I» < «I») ¦ («T» == null) ¦ («D» != null) ¦ («B» && «B» || «B») ¦ (!«B») ¦ «T».equals(«T»)
        ¦ «T».equalsIgnoreCase(«T») ¦ «T».isEmpty() ¦ «T».contains(«T») ¦ «T».startsWith(«T») ¦ «T».endsWith(«T»)
        ¦ «T».matches("\\d+") ¦ «D».after(«D»)"#,
    ),
    ("D", "d ¦ d ¦ e", "(«B» ? «D» : null)"),
];

/// Asserts that each row that a column program does not defer has the result of the row evaluator.
fn assert_same_results<L: Language>(grammar: &Grammar, parse: fn(&str) -> Result<Expression<L>, ParseError>) {
    let mut generator = Generator(20);
    let format_settings = FormatSettings::from_zone_id("America/New_York");
    let create_field = |(declaration, _): &(&str, &[&str])| {
        let mut parts = declaration.splitn(3, ':');
        let [name, kind, mask] = ["", "String", ""].map(|default| parts.next().unwrap_or(default));
        Field::new(name, ValueType::from_name(kind)).with_mask(mask)
    };
    let fields: Arc<Fields> = Arc::new(FIELDS.iter().map(create_field).collect());
    let formats: Vec<_> = fields.iter().map(|field| TextFormat::new(field, &format_settings)).collect();
    let mut rows = BatchBuilder::new(fields.clone());
    for row in generator.generate_rows(1100) {
        let cells = row.into_iter().zip(&formats);
        rows.push(cells.map(|(text, format)| if text.is_empty() { Value::Null } else { format.parse(text).unwrap() }))
            .unwrap();
    }
    let all_rows = rows.finish();
    let converter = TextFormat::new(&Field::new("", ValueType::BigNumber), &format_settings);
    let (mut expression_count, mut compiled_count, mut compared_count) = (0, 0, 0);
    for (symbol, ..) in grammar {
        for text in generator.cover_productions(grammar, symbol, 12) {
            expression_count += 1;
            // Some batches span two chunks.
            let batch = all_rows.slice(expression_count % 50, if expression_count % 40 == 0 { 1040 } else { 100 });
            let program = Program::bind(parse(&text).expect(&text), &fields, &format_settings).unwrap();
            let column_programs: Vec<_> =
                ValueType::ALL.into_iter().filter_map(|kind| Some((kind, program.compile_columns(kind)?))).collect();
            compiled_count += usize::from(!column_programs.is_empty());
            for (kind, column_program) in column_programs {
                let results = column_program.run(batch.columns(), batch.len()).unwrap();
                let row_indexes = (0..batch.len()).filter(|index| !results.deferred_rows.contains(&(*index as u32)));
                let outcome = program.run(batch.columns(), row_indexes, |row_index, result| {
                    let expected = result.and_then(|datum| match datum.into_value()? {
                        value if value.kind() == kind => Ok(value),
                        value => converter.convert(value, kind),
                    });
                    let actual = Ok::<_, ()>(results.columns[0].get(row_index));
                    let describe_row = || format!("{:?}", batch.iter_row(row_index).collect::<Vec<_>>());
                    // The text of a value has the scale of a decimal and the sign of a zero.
                    assert_eq!(
                        format!("{actual:?}"),
                        format!("{expected:?}"),
                        "{text} as {kind} on {}",
                        describe_row()
                    );
                    compared_count += 1;
                    Ok(())
                });
                outcome.unwrap();
            }
        }
    }
    assert!(compiled_count * 10 > expression_count * 9, "{compiled_count} of {expression_count} expressions compile");
    assert!(compared_count > compiled_count * 50, "only {compared_count} rows were not deferred");
}

#[test]
fn formulas_have_the_same_results_by_column() {
    assert_same_results(FORMULAS, formula::parse);
}

#[test]
fn java_expressions_have_the_same_results_by_column() {
    assert_same_results(JAVA_EXPRESSIONS, java::parse);
}

#[test]
fn a_batch_searcher_replaces_as_the_regex_does() {
    let parse_case = |line| serde_json::from_str::<(String, String, String, String, bool)>(line).unwrap();
    let cases: Vec<_> =
        include_str!("../../../engine/compute/src/java_regex/java.jsonl").lines().map(parse_case).collect();
    for (pattern, text, replacement, ..) in &cases {
        let regex = BatchRegex::new(compile_partial_match(pattern).unwrap());
        let template = Template::new(replacement, regex.regex()).unwrap();
        let mut searcher = regex.create_searcher();
        for text in [text, text].into_iter().chain(cases[..40].iter().map(|(_, text, ..)| text)) {
            let (mut actual, mut expected) = (String::new(), String::new());
            searcher.replace_all(text, &template, &mut actual).unwrap();
            regex.regex().replace_all(text, &template, &mut expected).unwrap();
            assert_eq!(actual, expected, "{pattern:?} on {text:?}");
        }
    }
}
