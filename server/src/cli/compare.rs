//! `samovar compare`: prints the rows and cells in which two tables, queries or files differ.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use samovar_core::executor::get_runtime;
use samovar_core::log::truncate_text;
use samovar_shared::value::Decimal;

use super::environment_option::EnvironmentOption;
use super::run_options::{parse_memory_size, parse_parameter};
use super::table::escape_control_characters;
use super::{format_count, print_text};
use crate::service::compare::{CompareOptions, Difference, FileSource, NamedCells, Source, Summary, compare_sources};
use crate::service::run_context::build_connection_request;
use crate::service::worksheets::has_workbook_extension;

/// The text report truncates a longer value.
const MAX_CELL_BYTES: usize = 200;
const MAX_TOLERANCE_SCALE: u32 = 400;

#[derive(clap::Args)]
pub struct Args {
    /// A delimited text, Excel or Parquet file; or, with a connection, a table or a query
    left: String,
    /// The same, for the other side
    right: String,
    /// The columns that identify a row
    #[arg(short, long, value_name = "COLUMN,...", value_delimiter = ',', required = true)]
    key: Vec<String>,
    /// The connection, by name or URL, of each side that is not a file
    #[arg(long, value_name = "CONNECTION")]
    connection: Option<String>,
    /// The connection of LEFT
    #[arg(long, value_name = "CONNECTION")]
    left_connection: Option<String>,
    /// The connection of RIGHT
    #[arg(long, value_name = "CONNECTION")]
    right_connection: Option<String>,
    /// The .ktr or .kjb file that defines the connections [default: only shared.xml is searched]
    #[arg(long, value_name = "FILE")]
    connections_from: Option<PathBuf>,
    /// Set a parameter that a connection uses; may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parse_parameter)]
    parameters: Vec<(String, String)>,
    #[command(flatten)]
    environment: EnvironmentOption,
    /// Columns that are not compared
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Numbers that differ by at most this much are equal, except in the key
    #[arg(long, value_name = "NUMBER", value_parser = parse_tolerance)]
    tolerance: Option<Decimal>,
    /// Ignore the letter case of values
    #[arg(long)]
    ignore_case: bool,
    /// Ignore white space around values, and treat an empty string as null
    #[arg(long)]
    trim: bool,
    /// Compare the text of files as it is written, so that 1.50 differs from 1.5
    #[arg(long, conflicts_with_all = ["tolerance", "date_format"])]
    exact: bool,
    /// The mask of dates that a file leaves ambiguous, such as dd/MM/yyyy
    #[arg(long, value_name = "MASK")]
    date_format: Option<String>,
    /// The sheet of a workbook [default: the first]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The encoding of a text file that is not UTF-8 [default: detected]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The maximum number of rows to list. The summary counts all of them
    #[arg(long, value_name = "ROWS", default_value_t = 100)]
    limit: u64,
    /// How much memory sorting may use before it spills to disk [default: as for `run`]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory_size)]
    memory: Option<usize>,
    /// The output format
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Args {
    fn build_source(&self, text: &str, side_connection: Option<&String>) -> Source {
        match side_connection.or(self.connection.as_ref().filter(|_| !is_file_argument(text))) {
            Some(connection) => Source::Database { connection: connection.clone(), table_or_query: text.to_owned() },
            None => Source::File(FileSource {
                path: text.into(),
                sheet: self.sheet.clone(),
                encoding: self.encoding.clone(),
                key_name: self.key[0].clone(),
            }),
        }
    }
}

/// Whether `text` names a file, which may be missing, rather than a table or a query.
fn is_file_argument(text: &str) -> bool {
    let path = Path::new(text);
    let extension = path.extension().unwrap_or_default();
    let has_data_extension = has_workbook_extension(path)
        || ["csv", "tsv", "txt", "gz", "parquet"].into_iter().any(|known| extension.eq_ignore_ascii_case(known));
    path.is_file() || has_data_extension && !text.contains(char::is_whitespace)
}

pub fn run(args: Args) -> Result<ExitCode> {
    let left = args.build_source(&args.left, args.left_connection.as_ref());
    let right = args.build_source(&args.right, args.right_connection.as_ref());
    let mut request =
        build_connection_request(args.connections_from.as_deref(), args.parameters, args.environment.name.as_deref())?;
    request.memory_limit = args.memory.unwrap_or(request.memory_limit);
    let options = CompareOptions {
        key: args.key,
        ignored_columns: args.ignore,
        tolerance: args.tolerance,
        ignores_case: args.ignore_case,
        trims: args.trim,
        is_exact: args.exact,
        date_mask: args.date_format,
        max_differences: args.limit,
    };
    // Differences are printed as they are found, so that memory does not grow with their number.
    let json_start = "{\"differences\": [";
    let mut listed_count = 0;
    let mut print_difference = |difference: Difference| {
        listed_count += 1;
        print_text(&match args.format {
            Format::Text => format_difference(&difference),
            Format::Json => {
                format!(
                    "{}\n  {}",
                    if listed_count == 1 { json_start } else { "," },
                    serde_json::to_string(&difference)?
                )
            }
        })
    };
    let summary = get_runtime().block_on(compare_sources(left, right, &options, request, &mut print_difference))?;
    print_text(&match args.format {
        Format::Text => format_summary(&summary, listed_count),
        Format::Json => format!(
            "{}], \"same\": {}, \"summary\": {}}}\n",
            if listed_count == 0 { json_start } else { "\n" },
            summary.is_same(),
            serde_json::to_string_pretty(&summary)?
        ),
    })?;
    Ok(ExitCode::from(u8::from(!summary.is_same())))
}

fn parse_tolerance(text: &str) -> Result<Decimal> {
    let is_valid = |number: &Decimal| number.signum() >= 0 && number.scale().unsigned_abs() <= MAX_TOLERANCE_SCALE;
    text.parse().ok().filter(is_valid).context("expected a number that is not negative, such as 0.005")
}

fn format_cell(cell: Option<&str>) -> String {
    cell.map_or_else(|| "null".to_owned(), |text| format!("{:?}", truncate_text(text, MAX_CELL_BYTES)))
}

fn format_cells(cells: &NamedCells) -> String {
    let format_named_cell =
        |(name, cell): &(String, Option<String>)| format!("{name}={}", format_cell(cell.as_deref()));
    cells.0.iter().map(format_named_cell).collect::<Vec<_>>().join(" ")
}

fn format_difference(difference: &Difference) -> String {
    let lines = match difference {
        Difference::OnlyLeft { key, row } => vec![format!("- {}  {}", format_cells(key), format_cells(row))],
        Difference::OnlyRight { key, row } => vec![format!("+ {}  {}", format_cells(key), format_cells(row))],
        Difference::Changed { key, cells } => {
            let cell_lines = cells.iter().map(|cell| {
                let [left, right] = [&cell.left, &cell.right].map(|value| format_cell(value.as_deref()));
                format!("    {}: {left} -> {right}", cell.column)
            });
            [format!("~ {}", format_cells(key))].into_iter().chain(cell_lines).collect()
        }
    };
    join_lines(&lines)
}

fn join_lines(lines: &[String]) -> String {
    lines.iter().map(|line| escape_control_characters(line.trim_end()) + "\n").collect()
}

fn format_summary(summary: &Summary, listed_count: u64) -> String {
    let format_rows = |count: u64| format_count(count as usize, "row");
    let mut lines = Vec::new();
    let unlisted_count = summary.count_differing_rows() - listed_count;
    if unlisted_count > 0 {
        lines.push(format!("... and {unlisted_count} more; raise --limit to list them"));
    }
    lines.extend((summary.count_differing_rows() > 0).then(String::new));
    for (name, side) in [("left", &summary.left), ("right", &summary.right)] {
        if !side.unmatched_columns.is_empty() {
            lines.push(format!("Columns only on the {name}: {}", side.unmatched_columns.join(", ")));
        }
        for (count, problem) in [(side.duplicate_key_rows, "a duplicate"), (side.null_key_rows, "a null")] {
            lines.extend((count > 0).then(|| format!("The {name} has {} with {problem} key", format_rows(count))));
        }
    }
    for column in &summary.changed_columns {
        lines.push(format!("{} differs in {}", column.column, format_rows(column.changed_rows)));
    }
    lines.push(format!(
        "{}: {} equal, {} changed, {} only on the left, {} only on the right",
        if summary.is_same() { "Same" } else { "Different" },
        format_rows(summary.equal_rows),
        summary.changed_rows,
        summary.left.unmatched_rows,
        summary.right.unmatched_rows
    ));
    join_lines(&lines)
}
