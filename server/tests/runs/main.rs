//! Runs transformations through the binary, for behaviour that no recorded case covers, mainly intentional differences
//! from Kettle. The expectations are Samovar's design decisions, listed in docs/reference/differences.md.

mod atomic_replace;
mod certificates;
mod commands;
mod comparisons;
mod database;
#[cfg(unix)]
mod diagnostics;
mod drop_in;
#[cfg(unix)]
mod entries;
mod examples;
mod expressions;
mod failures;
#[cfg(target_os = "linux")]
mod faults;
mod fields;
#[cfg(target_os = "linux")]
mod file_systems;
mod flow;
mod formats;
#[cfg(unix)]
mod guards;
mod injection;
#[cfg(target_os = "linux")]
mod java_class;
mod job_file;
mod jobs;
mod kettle;
#[cfg(unix)]
mod network;
#[cfg(unix)]
mod project;
mod recordings;
mod reference;
mod relational;
mod renames;
#[cfg(target_os = "linux")]
mod repository_names;
#[cfg(unix)]
mod resume;
mod run_control;
mod runner;
mod scripts;
mod scripts_in_jvm;
mod text;
#[cfg(unix)]
mod utilities;
