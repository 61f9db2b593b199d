//! `samovar fields`: infers the format and fields of a delimited text file, like the Get fields button.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use samovar_core::log::Logger;
use samovar_formats::text::inference::{Hints, infer_schema};
use samovar_io::{AccessMode, FileUrl, IoContext};
use samovar_shared::api::run::LogLevel;

use super::table::Table;

#[derive(clap::Args)]
pub struct Args {
    /// A delimited text file, optionally compressed with gzip or zip
    file: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let log = Logger::new(LogLevel::Nothing, None);
    let inferred_schema = infer_schema(
        IoContext::new(Path::new("."), AccessMode::ReadOnly, log.clone()).files(),
        &log,
        &FileUrl::from_local_path(&args.file),
        &Hints::default(),
    )?;
    println!(
        "encoding {}, separator {:?}, enclosure {:?}",
        inferred_schema.encoding, inferred_schema.separator, inferred_schema.enclosure
    );
    println!(
        "{} lines above the table, {}\n",
        inferred_schema.title_line_count,
        if inferred_schema.has_header { "a header" } else { "no header" }
    );
    let mut table =
        Table::new(["name", "type", "format", "decimal", "group", "trim"].map(|title| (title.to_owned(), false)));
    for field in &inferred_schema.fields {
        let cells = [
            &field.name,
            field.kind.name(),
            &field.mask,
            &field.decimal_symbol,
            &field.grouping_symbol,
            field.trim.name(),
        ];
        table.push(cells.map(str::to_owned));
    }
    table.format_lines().iter().for_each(|line| println!("{line}"));
    println!("\n{}", inferred_schema.describe_sample());
    inferred_schema.notes.iter().for_each(|note| eprintln!("note: {note}"));
    Ok(ExitCode::SUCCESS)
}
