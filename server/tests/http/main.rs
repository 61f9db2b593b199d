//! Tests of the real binary, over HTTP.

mod accounts;
mod auth;
mod autosaves;
mod carte;
#[path = "../runs/certificates.rs"]
mod certificates;
#[cfg(target_os = "linux")]
mod faults;
mod files;
mod harness;
mod history;
mod history_load;
mod index;
#[cfg(target_os = "linux")]
#[path = "../runs/faults/injector.rs"]
mod injector;
#[cfg(target_os = "linux")]
mod isolation;
#[path = "../runs/job_file.rs"]
#[expect(dead_code, reason = "these tests only build jobs with it")]
mod job_file;
#[path = "../runs/kettle.rs"]
#[expect(dead_code, reason = "these tests only build transformations with it")]
mod kettle;
mod layers;
mod load;
mod openapi;
mod previews;
mod queue;
mod resume;
mod review;
mod runs;
mod schedules;
mod stored_data;
#[path = "../runs/network/servers.rs"]
mod test_servers;
mod tls;
