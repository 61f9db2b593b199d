//! Code that operators of several families share.

pub mod columns;
pub mod connect;
pub mod cursor;
pub mod documents;
pub mod file_attributes;
pub mod file_list;
pub mod grouping;
pub mod http_requests;
pub mod input_file;
pub mod janino;
pub mod jaxp;
pub mod join;
pub mod joiner;
pub mod lock_monitor;
pub mod mail;
pub mod mail_address;
pub mod mailbox;
pub mod network;
pub mod output;
pub mod overwrite;
pub mod pipeline;
pub mod record_reader;
pub mod row_actions;
pub mod s3_keys;
pub mod schema_inference;
pub mod sorting;
#[cfg(feature = "sftp")]
pub mod ssh;
mod typed_schemas;
pub mod zip_archive;
