//! The `samovar` binary: the command-line interface and the web UI's server.

mod cli;
mod git;
mod recording;
mod web;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    cli::main()
}
