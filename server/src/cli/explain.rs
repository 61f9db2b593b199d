//! `samovar explain`: prints the plan of a transformation.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use samovar_runtime::explain_plan;
use samovar_shared::document::Kind;

use super::run_options::RunOptions;
use super::table::Table;

#[derive(clap::Args)]
pub struct Args {
    /// The .ktr file
    file: PathBuf,
    #[command(flatten)]
    options: RunOptions,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let request = args.options.build_request(&args.file)?;
    ensure!(request.document.kind() == Kind::Transformation, "a job has no plan; name a .ktr file that it calls");
    let mut table = Table::new(["step", "copies", "input", "pruned fields"].map(|title| (title.to_owned(), false)));
    for step in explain_plan(request)? {
        let copy_count = step.copy_count.to_string();
        table.push([step.name, copy_count, step.upstream_steps.join(", "), step.pruned_fields.join(", ")]);
    }
    table.format_lines().iter().for_each(|line| println!("{line}"));
    Ok(ExitCode::SUCCESS)
}
