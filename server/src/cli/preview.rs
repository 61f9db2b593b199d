//! `samovar preview`: prints a step's first rows without writing any output.

use std::process::ExitCode;

use samovar_core::executor::get_runtime;
use samovar_core::log::truncate_text;
use samovar_runtime::Preview;
use samovar_shared::api::rows::StreamRole;
use samovar_shared::api::run::{LogLevel, RunStatus};

use super::console::Console;
use super::run_options::RunOptions;
use super::table::Table;
use crate::service::preview::PreviewRun;
use crate::service::rows::RowTable;
use crate::service::snapshots::export::{format_csv, format_json_rows};

/// A column is padded to its widest cell, so one long value would lengthen every row.
const MAX_CELL_BYTES: usize = 10_000;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Csv,
    Json,
}

#[derive(clap::Args)]
pub struct Args {
    /// The .ktr file
    file: std::path::PathBuf,
    #[command(flatten)]
    options: RunOptions,
    /// The step whose output to show
    step: String,
    /// The maximum number of rows to show
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    rows: u32,
    /// The output format. CSV and JSON hold complete values, without their masks
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Run Java code, which can write files and tables even in a preview
    #[arg(long)]
    allow_java: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let console = Console::new();
    let mut request = args.options.build_request(&args.file)?;
    request.max_sample_rows = args.rows as usize;
    request.log_level = LogLevel::Minimal;
    request.log_listener = Some(console.create_log_listener());

    let (preview_run, completion) = get_runtime().block_on(async {
        let signal = samovar_core::platform::wait_for_termination_signal();
        let preview = Preview { step: args.step.clone(), allows_java: args.allow_java, ..Preview::default() };
        let preview_run = PreviewRun::start(request, preview);
        let (completion, _) =
            super::run::monitor_run(preview_run.run(), signal, Some(preview_run.timeout()), &console).await;
        (preview_run, completion)
    });
    let run = preview_run.run();
    let sample = run.get_samples(&args.step).unwrap_or_default().output;
    let table = RowTable::from_sample(run, StreamRole::Output, sample);
    let rows: Vec<usize> = (0..table.get_retained_row_count()).collect();
    console.finish(&[], &completion, LogLevel::Error);
    let is_ok = completion.status == RunStatus::Ok;
    match args.format {
        _ if rows.is_empty() && !is_ok => {}
        Format::Json => super::print_text(&format_json_rows(&table, &rows))?,
        _ if rows.is_empty() => console.print("No rows."),
        Format::Csv => super::print_text(&format_csv(&table, &rows))?,
        Format::Text => super::print_text(&format_text_table(&table))?,
    }
    Ok(if is_ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn format_text_table(rows: &RowTable) -> String {
    let mut table = Table::new(rows.fields.iter().map(|field| (field.name.clone(), field.kind.is_numeric())));
    for row in 0..rows.get_retained_row_count() {
        let texts = (0..rows.fields.len()).map(|column| rows.get_text(row, column));
        table.push(
            texts.map(|text| text.map_or_else(|| "<null>".to_owned(), |text| truncate_text(&text, MAX_CELL_BYTES))),
        );
    }
    table.format_lines().join("\n") + "\n"
}
