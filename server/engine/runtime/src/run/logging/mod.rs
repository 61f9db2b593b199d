//! A run's log lines, secret redaction, and Kettle's log tables.

pub(super) mod kettle_lines;
pub(super) mod secrets;
mod table_client;
pub(super) mod table_recorder;
