//! Generates the reference pages from the code. The argument is the output directory, which has the layout of `docs/`.

mod codes;
mod commands;
mod environment;
mod markdown;
mod openapi;
mod steps;

use std::path::PathBuf;

use anyhow::Context;

fn main() -> anyhow::Result<()> {
    let output_directory = PathBuf::from(std::env::args_os().nth(1).context("missing argument: output directory")?);
    steps::write_pages(&output_directory.join("steps"))?;

    let reference_directory = output_directory.join("reference");
    std::fs::create_dir_all(&reference_directory)?;
    for (name, text) in [
        ("commands.md", commands::render_page()),
        ("environment-variables.md", environment::render_page()),
        ("check-rules.md", codes::render_check_rules()),
        ("error-codes.md", codes::render_error_codes()),
        ("openapi.json", openapi::render_document()?),
    ] {
        std::fs::write(reference_directory.join(name), text).with_context(|| format!("cannot write {name}"))?;
    }
    Ok(())
}
