//! The rows of docs/reference/differences.md that a step's settings and input fields reveal.
//!
//! A row is listed only if Kettle produces a result, since no one's data depends on a run that fails.

use super::super::prelude::*;
use crate::connection::Connection;
use crate::names::is_same_connection;
use crate::settings::Settings;

pub(super) struct Difference {
    pub type_ids: &'static [&'static str],
    pub applies: fn(&StepFacts<'_>) -> bool,
    pub message: &'static str,
}

pub(super) struct StepFacts<'a> {
    pub cx: &'a FileContext<'a>,
    pub index: usize,
    pub step: &'a Step,
}

impl StepFacts<'_> {
    fn has_flag(&self, path: &str) -> bool {
        self.step.element.get_flag(path, false)
    }

    fn get_text(&self, path: &str) -> String {
        self.cx.environment.variables.substitute(&self.step.element.get_string(path))
    }

    fn get_number(&self, path: &str) -> u64 {
        self.get_text(path).trim().parse().unwrap_or(0)
    }

    fn has_row(&self, path: &str, predicate: impl Fn(&Element) -> bool) -> bool {
        self.step.element.find_all(path).any(predicate)
    }

    /// Whether two rows at `path` satisfy `predicate`, in that order.
    fn has_row_pair(&self, path: &str, predicate: impl Fn(&Element, &Element) -> bool) -> bool {
        const MAX_ROWS: usize = 200;
        let rows: Vec<_> = self.step.element.find_all(path).take(MAX_ROWS).collect();
        rows.iter().enumerate().any(|(index, first)| rows[index + 1..].iter().any(|second| predicate(first, second)))
    }

    /// Whether a leaf named `tag`, at any depth, satisfies `predicate`.
    fn has_text(&self, tag: &str, predicate: impl Fn(&str) -> bool) -> bool {
        let mut is_found = false;
        self.step
            .element
            .visit_leaves(&|leaf| leaf.has_name(tag), &mut |_, leaf| is_found |= predicate(&leaf.get_text()));
        is_found
    }

    /// The type of the input field that the tag `tag` of `row` names, if it is known.
    fn find_input_type(&self, row: &Element, tag: &str) -> Option<ValueType> {
        let name = row.get_string(tag);
        let fields = &self.cx.analysis.get_input_fields(self.index).fields;
        fields.iter().find(|field| is_same_name(&field.name, &name)).map(|field| field.kind)
    }

    fn has_key_of_type(&self, path: &str, kind: ValueType) -> bool {
        self.has_row(path, |row| self.find_input_type(row, "name") == Some(kind))
    }

    fn has_calculation(&self, prefixes: &[&str], kind: ValueType) -> bool {
        self.has_row("calculation", |row| {
            let function = row.get_string("calc_type");
            prefixes.iter().any(|prefix| function.starts_with(prefix))
                && self.find_input_type(row, "field_a") == Some(kind)
        })
    }

    fn has_error_hop(&self) -> bool {
        self.cx.graph.get_outgoing_edges(self.index).iter().any(|edge| edge.is_error)
    }

    fn uses_postgres(&self) -> bool {
        let name = self.step.element.get_string("connection");
        let mut connections = self.cx.document.connections();
        let connection = connections.find(|connection| is_same_connection(&connection.get_string("name"), &name));
        connection.is_some_and(|connection| Connection::from_element(connection).get_type_code() == "POSTGRESQL")
    }

    fn has_several_copies(&self) -> bool {
        self.get_number("copies") > 1
    }

    fn is_sorted_descending_by(&self, name: &str) -> bool {
        let upstream_steps = self.cx.graph.list_upstream_steps(self.index).into_iter();
        let mut sorts = upstream_steps
            .map(|index| &self.cx.document.steps()[index])
            .filter(|step| has_type_id(step, &["SortRows"]));
        sorts.any(|sort| {
            sort.element
                .find_all("fields/field")
                .any(|key| is_same_name(&key.get_string("name"), name) && !key.get_flag("ascending", true))
        })
    }
}

fn has_value(row: &Element, tag: &str, value: &str) -> bool {
    row.get_string(tag).eq_ignore_ascii_case(value)
}

fn has_same_value(first: &Element, second: &Element, tag: &str) -> bool {
    has_value(first, tag, &second.get_string(tag))
}

/// Yields the text from the arguments of each call of `function` in `code` to the first closing parenthesis.
fn iter_arguments<'a>(code: &'a str, function: &'a str) -> impl Iterator<Item = &'a str> {
    code.match_indices(function).filter_map(move |(offset, _)| {
        let arguments = code[offset + function.len()..].trim_start().strip_prefix('(')?.split(')').next()?;
        (!code[..offset].ends_with(|last: char| last.is_alphanumeric() || last == '_' || last == '.'))
            .then_some(arguments)
    })
}

fn has_script_call(facts: &StepFacts<'_>, function: &str, predicate: fn(&str) -> bool) -> bool {
    ["jsScript_script", "script"]
        .iter()
        .any(|tag| facts.has_text(tag, |code| iter_arguments(code, function).any(predicate)))
}

fn has_formula_call(facts: &StepFacts<'_>, functions: &[&str]) -> bool {
    facts.has_text("formula_string", |formula| {
        let formula = formula.to_ascii_uppercase();
        functions.iter().any(|function| iter_arguments(&formula, function).next().is_some())
    })
}

fn compares_string_identity(code: &str) -> bool {
    ["==", "!="]
        .iter()
        .flat_map(|operator| code.split(operator).skip(1))
        .any(|operand| operand.trim_start().starts_with('"'))
}

fn has_condition(condition: &Element, predicate: fn(&Element) -> bool) -> bool {
    predicate(condition) || condition.find_all("conditions/condition").any(|nested| has_condition(nested, predicate))
}

/// Each line is `[type ids] |facts| condition => message`.
macro_rules! differences {
    ($([$($type_id:literal),+] $applies:expr => $message:literal,)*) => {
        pub(super) const DIFFERENCES: &[Difference] = &[
            $(Difference { type_ids: &[$($type_id),+], applies: $applies, message: $message },)*
        ];
    };
}

differences! {
    ["FilterRows"] |facts| facts.has_row("compare/condition", |root| has_condition(root, |row| has_value(row, "value/type", "Timestamp")))
        => "Kettle reads a Timestamp constant in a filter as null, and Samovar keeps its value",
    ["FilterRows"] |facts| facts.has_row("compare/condition", |root| {
        has_condition(root, |row| has_value(row, "function", "LIKE") && row.get_string("value/text").contains('.'))
    }) => "a dot in LIKE matches any character in Kettle, and only a dot in Samovar",
    ["SwitchCase"] |facts| has_value(&facts.step.element, "case_value_type", "BigNumber")
        => "the BigNumbers 1.0 and 1.00 are different cases in Kettle, and equal in Samovar",
    ["SampleRows"] |facts| facts.get_text("linesrange").contains(", ")
        => "Kettle ignores a range that follows a comma and a space, and Samovar returns its rows",
    ["SampleRows"] |facts| facts.get_text("linesrange").contains('-')
        => "Kettle returns no rows for a range with a hyphen, and Samovar fails; write 1..3",
    ["TextFileOutput", "SelectValues"] |facts| ["format", "conversion_mask"].iter().any(|tag| facts.has_text(tag, |mask| mask.contains("SSSS")))
        => "Kettle misplaces the fraction of a Timestamp with more than three S in its mask, and Samovar does not",
    ["Constant"] |facts| facts.has_row("fields/field", |row| has_value(row, "type", "Boolean") && has_value(row, "nullif", "yes"))
        => "the Boolean constant yes is false in Kettle, and true in Samovar",
    ["Constant"] |facts| facts.has_row("fields/field", |row| has_value(row, "type", "Number") && has_value(row, "decimal", ","))
        => "Kettle applies a constant's decimal comma to later constants and drops it from the field, and Samovar does neither",
    ["Calculator"] |facts| facts.has_calculation(&["COMBINATION_2"], ValueType::Integer)
        => "Kettle miscalculates SQRT( A*A + B*B ) on Integers, and Samovar does not",
    ["Calculator"] |facts| facts.has_calculation(&["ROUND", "CEIL", "FLOOR"], ValueType::BigNumber)
        => "Kettle loses digits when it rounds a long BigNumber, and Samovar is exact",
    ["Calculator"] |facts| facts.has_calculation(&["ADD3"], ValueType::Boolean)
        => "Kettle ignores C in A + B + C on Booleans, and Samovar does not",
    ["Validator"] |facts| facts.has_row_pair("validator_field", |first, second| {
        [first, second].iter().all(|row| row.get_flag("is_sourcing_values", false))
            && has_same_value(first, second, "sourcing_step")
            && !has_same_value(first, second, "sourcing_field")
    }) => "Kettle uses the first field of a step for all allowed values, and Samovar uses each field's own",
    ["SortedMerge"] |facts| facts.has_row("fields/field", |key| {
        !key.get_flag("ascending", true) && !facts.is_sorted_descending_by(&key.get_string("name"))
    }) => "Kettle merges a descending key as ascending unless it comes from Sort rows, and Samovar as descending",
    ["SortRows"] |facts| facts.has_flag("unique_rows") && (1..100_000).contains(&facts.get_number("sort_size"))
        => "with more rows than the sort size, Kettle may keep another of several equal rows than Samovar, which keeps the first",
    ["UniqueRowsByHashSet"] |facts| !facts.has_flag("store_values")
        => "without stored values, Kettle drops a distinct row whose hash code collides, and Samovar keeps it",
    ["UniqueRowsByHashSet", "MemoryGroupBy", "StreamLookup"] |facts| {
        let path = if has_type_id(facts.step, &["UniqueRowsByHashSet"]) { "fields/field" } else { "group/field" };
        [path, "lookup/key"].iter().any(|path| facts.has_key_of_type(path, ValueType::BigNumber))
    } => "the BigNumber keys 1.0 and 1.00 are different in Kettle, and equal in Samovar",
    ["MemoryGroupBy"] |facts| facts.has_row("fields/field", |row| {
        (has_value(row, "type", "MIN") || has_value(row, "type", "MAX")) && facts.is_sorted_descending_by(&row.get_string("subject"))
    }) => "Kettle swaps the minimum and the maximum of a field that was sorted descending, and Samovar does not",
    ["StreamLookup"] |facts| facts.has_row_pair("lookup/value", |first, second| {
        has_same_value(first, second, "name") && !has_same_value(first, second, "rename")
    }) => "Kettle names both copies of a looked-up field after the second, and Samovar keeps each name",
    ["StreamLookup"] |facts| facts.has_row("lookup/value", |row| has_value(row, "type", "Date") && row.find_text("default").is_some())
        => "a Date default is null in Kettle, and that date in Samovar",
    ["Normaliser"] |facts| facts.has_row_pair("fields/field", |first, second| {
        has_same_value(first, second, "norm")
            && facts.find_input_type(first, "name").zip(facts.find_input_type(second, "name")).is_some_and(|(a, b)| a != b)
    }) => "Kettle stores values of several types in one field, and Samovar converts them or fails",
    ["Denormaliser"] |facts| facts.has_row("fields/field", |row| has_value(row, "target_aggregation_type", "CONCAT_COMMA"))
        => "Kettle joins a null as the text null, and Samovar omits it",
    ["TableCompare"] |_| true
        => "Kettle may count a missing row for the wrong table, or report rows that both have as missing, and Samovar does not",
    ["CsvInput"] |facts| facts.has_row("fields/field", |row| {
        has_value(row, "type", "BigNumber") && row.get_string("length").parse().is_ok_and(|length: i32| length > 17)
    })
        => "Kettle keeps about 17 digits of a BigNumber in a CSV file, and Samovar all",
    ["CsvInput"] |facts| facts.has_flag("parallel") && facts.has_flag("newline_possible") && facts.has_several_copies()
        => "in parallel copies, Kettle adds a spurious row at a quoted line break, and Samovar does not",
    ["FixedInput"] |facts| facts.has_flag("parallel") && facts.has_flag("header") && facts.has_several_copies()
        => "each parallel copy skips a row as its header in Kettle, and Samovar reads every row",
    ["TextFileInput"] |facts| facts.has_flag("layout_paged") && !facts.has_flag("header")
        => "Kettle loses a row of each later page that has no header, and Samovar reads every row",
    ["TextFileInput"] |facts| !facts.get_text("escapechar").is_empty() && !facts.get_text("enclosure").is_empty()
        => "with an escape character, Kettle keeps a doubled enclosure doubled, and Samovar reads it as one",
    ["TextFileInput"] |facts| !facts.get_text("sizeFieldName").is_empty()
        => "the size field is a String in Kettle, and an Integer in Samovar",
    ["TextFileOutput"] |facts| facts.has_flag("file/append") && facts.has_flag("header") && !facts.has_flag("file/do_not_open_new_file_init")
        => "Kettle writes no header when it creates a file to append to, and Samovar writes one",
    ["TextFileOutput"] |facts| facts.get_text("encoding").eq_ignore_ascii_case("UTF-16")
        => "Kettle writes a byte-order mark before every UTF-16 value, and Samovar one at the start",
    ["TextFileOutput"] |facts| facts.has_flag("fileNameInField") && facts.get_number("file/splitevery") > 0
        => "Kettle overwrites a split file when its name returns, and Samovar appends to it",
    ["PropertyOutput"] |facts| facts.has_flag("fileNameInField")
        => "Kettle overwrites a properties file when its name returns, and Samovar appends to it",
    ["GetFileNames"] |facts| facts.get_number("limit") > 1
        => "Kettle returns one file fewer than the limit, and Samovar the limit",
    ["GetFileNames", "TextFileInput", "ExcelInput", "JsonInput", "getXMLData", "LoadFileInput"] |facts| facts.has_text("filemask", |mask| mask.starts_with('*'))
        => "a wildcard that starts with * is not a regular expression: Kettle finds no files, and Samovar fails",
    ["JsonInput"] |facts| facts.has_text("path", |path| path.ends_with("()") || path.contains("[-"))
        => "a path with a function or a negative index finds nothing in Kettle, and its value in Samovar",
    ["JsonOutput"] |facts| facts.step.element.find_all("fields/field").nth(1).is_some()
        => "Kettle writes the keys of a JSON object in hash order, and Samovar in the listed order",
    ["XMLOutput"] |facts| facts.has_row("fields/field", |row| row.find_text("nullif").is_some())
        => "Kettle ignores a field's null text in XML output, and Samovar writes it",
    ["ExcelInput"] |facts| has_value(&facts.step.element, "spreadsheet_type", "JXL") && facts.get_text("encoding").is_empty()
        => "the JXL engine with no encoding may garble accented letters in Kettle, and does not in Samovar",
    ["ExcelOutput"] |facts| facts.has_flag("file/nullisblank")
        => "with \"Null is blank\", Kettle moves later values of a column up a row, and Samovar does not",
    ["HTTP", "HTTPPOST"] |facts| facts.get_text("encoding").is_empty()
        => "a UTF-8 response that names no charset is garbled in Kettle, and not in Samovar",
    ["InsertUpdate", "Update", "Delete", "SynchronizeAfterMerge"] |facts| facts.has_error_hop() && facts.uses_postgres()
        => "after a rejected row on PostgreSQL, Kettle loses the other uncommitted rows, and Samovar stores them",
    ["SynchronizeAfterMerge"] |facts| facts.has_error_hop()
        => "Kettle also sends a rejected row to the main hop, and Samovar only to the error hop",
    ["TableOutput"] |facts| facts.has_flag("ignore_errors") && !facts.has_flag("use_batch") && facts.uses_postgres()
        => "after an ignored insert error on PostgreSQL, Kettle stores nothing, and Samovar the other rows",
    ["TableOutput"] |facts| facts.has_flag("truncate") && facts.has_several_copies()
        => "one copy may truncate the rows of another in Kettle, and Samovar truncates before any writes",
    ["TransExecutor"] |facts| !facts.get_text("execution_result_target_step").is_empty() && !facts.get_text("execution_result_field").is_empty()
        => "the result of a failed run is true in Kettle, and false in Samovar",
    ["Formula"] |facts| has_formula_call(facts, &["SECOND", "DAYS", "ATAN2", "EXACT", "ASC", "URLBUILDER", "ARRAYCONTAINS"])
        => "Kettle miscalculates SECOND, DAYS, ATAN2, EXACT, ASC, URLBUILDER and ARRAYCONTAINS for some values, and Samovar does not",
    ["Janino", "JavaFilter"] |facts| ["formula_string", "condition"].iter().any(|tag| facts.has_text(tag, compares_string_identity))
        => "== on strings compares the objects in Kettle, and the values in Samovar",
    ["ScriptValueMod"] |facts| has_script_call(facts, "trunc", |_| true)
        => "trunc rounds a negative number down in Kettle, and toward zero in Samovar",
    ["ScriptValueMod"] |facts| has_script_call(facts, "dateAdd", |arguments| arguments.contains("wd") && arguments.contains('-'))
        => "dateAdd ignores a negative number of working days in Kettle, and subtracts them in Samovar",
    ["ScriptValueMod"] |facts| has_script_call(facts, "parseInt", |arguments| !arguments.contains([',', '(']))
        => "parseInt without a radix reads text with a leading zero as octal in Kettle, and as decimal in Samovar",
    ["ScriptValueMod"] |facts| ["num2str", "str2num"].iter().any(|name| {
        has_script_call(facts, name, |arguments| arguments.rsplit(',').next().is_some_and(|last| last.contains('_') && last.contains('"')))
    }) => "num2str and str2num return nothing for a locale with a country in Kettle, and use it in Samovar",
    ["ScriptValueMod"] |facts| has_script_call(facts, "appendToFile", |_| true)
        => "appendToFile writes the low byte of each character in Kettle, and the default encoding in Samovar",
    ["UserDefinedJavaClass"] |facts| facts.has_text("class_source", |source| source.contains("System.setProperty"))
        => "System.setProperty sets a variable for later files in Kettle, and not in Samovar",
    ["JOB"] |facts| facts.has_flag("exec_per_row")
        => "with no input rows, Kettle runs the job once with its defaults, and Samovar does not run it",
    ["SET_VARIABLES"] |facts| facts.cx.graph.is_on_cycle(facts.index) && facts.has_row("fields/field", |row| {
        row.get_string("variable_value").contains(&format!("${{{}}}", row.get_string("variable_name")))
    }) => "in a loop, Kettle clears a variable that is appended to, and Samovar keeps it",
    ["UNZIP"] |facts| has_value(&facts.step.element, "iffileexists", "UNIQ")
        => "with \"unique name\", Kettle overwrites an existing file, and Samovar writes a second one",
    ["SHELL"] |facts| facts.has_flag("arg_from_previous") && !facts.has_flag("exec_per_row")
        => "Kettle adds quotation marks to an argument that contains a space, and Samovar passes it unchanged",
    ["SIMPLE_EVAL"] |facts| has_value(&facts.step.element, "fieldtype", "datetime") && facts.get_text("successnumbercondition").ends_with("inlist")
        => "Kettle compares a date only with the first of a list, and Samovar with each",
}
