//! `samovar merge`: git's merge driver.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use samovar_shared::diff::escape_control_characters;
use samovar_shared::merge::merge_files;

use crate::service::{documents, git};

#[derive(clap::Args)]
pub struct Args {
    /// The common ancestor; an empty file if both sides added the file
    base: PathBuf,
    /// Our version, which the result replaces
    ours: PathBuf,
    /// Their version
    theirs: PathBuf,
    /// The file name to use in messages
    #[arg(long, value_name = "PATH")]
    name: Option<PathBuf>,
    /// If a version cannot be parsed as a Kettle file, fall back to git's line-based merge
    #[arg(long)]
    or_by_lines: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let name = args.name.as_ref().unwrap_or(&args.ours).display();
    let merge_documents = || {
        let has_base = std::fs::metadata(&args.base).map_or(true, |base| base.len() > 0);
        let base = has_base.then(|| documents::open_document(&args.base)).transpose()?;
        anyhow::Ok(merge_files(
            base.as_ref(),
            &documents::open_document(&args.ours)?,
            &documents::open_document(&args.theirs)?,
        )?)
    };
    let merged = match merge_documents() {
        Err(error) if args.or_by_lines => {
            eprintln!("{name}: merging by lines, since a version cannot be parsed: {}", error.root_cause());
            return Ok(ExitCode::from(u8::from(!git::merge_lines(&args.base, &args.ours, &args.theirs)?)));
        }
        merged => merged.with_context(|| format!("cannot merge {name}"))?,
    };
    samovar_io::replace_file(&args.ours, &merged.bytes)
        .with_context(|| format!("cannot write {}", args.ours.display()))?;
    for conflict in &merged.conflicts {
        eprintln!("conflict in {name}: {}", escape_control_characters(&conflict.to_string()));
    }
    Ok(ExitCode::from(u8::from(!merged.conflicts.is_empty())))
}
