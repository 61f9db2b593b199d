//! Builds small jobs. A job runs in the directory of a [`Ktr`], which it can call as `test.ktr`.

use std::process::Command;

use serde_json::json;

use crate::kettle::{Ktr, RunOutput};

/// A job that begins with the entry `START`.
pub struct Kjb {
    entries: String,
    hops: String,
    sections: String,
}

impl Kjb {
    pub fn new() -> Self {
        Self { entries: String::new(), hops: String::new(), sections: String::new() }.entry(
            "START",
            "SPECIAL",
            "<start>Y</start>",
        )
    }

    /// `settings` is the XML inside the entry.
    pub fn entry(mut self, name: &str, entry_type: &str, settings: &str) -> Self {
        self.entries +=
            &format!("<entry><name>{name}</name><type>{entry_type}</type>{settings}<draw>Y</draw></entry>\n");
        self
    }

    /// Adds top-level XML, such as a connection.
    pub fn section(mut self, xml: &str) -> Self {
        self.sections += xml;
        self
    }

    /// Connects each entry in `chain` to the next with an unconditional hop.
    pub fn unconditional_hops(self, chain: &[&str]) -> Self {
        chain.windows(2).fold(self, |job, pair| job.hop(pair[0], pair[1], "<unconditional>Y</unconditional>"))
    }

    pub fn on_success(self, from: &str, to: &str) -> Self {
        self.hop(from, to, "<evaluation>Y</evaluation>")
    }

    pub fn on_failure(self, from: &str, to: &str) -> Self {
        self.hop(from, to, "<evaluation>N</evaluation>")
    }

    fn hop(mut self, from: &str, to: &str, condition: &str) -> Self {
        self.hops += &format!("<hop><from>{from}</from><to>{to}</to><enabled>Y</enabled>{condition}</hop>\n");
        self
    }

    pub fn to_xml(&self) -> String {
        format!(
            "<job><name>job</name>{}<entries>{}</entries><hops>{}</hops></job>",
            self.sections, self.entries, self.hops
        )
    }

    /// Saves both files, and returns the `samovar run` command for the job.
    pub fn build_command(&self, ktr: &Ktr) -> Command {
        std::fs::write(ktr.resolve_path("test.kjb"), self.to_xml()).unwrap();
        ktr.build_command_for_file("run", "test.kjb")
    }

    pub fn run(&self, ktr: &Ktr) -> RunOutput {
        RunOutput::from_command(self.build_command(ktr), &[])
    }
}

impl RunOutput {
    /// Asserts that the job's entries finished in the order and with the results in `expected`.
    #[track_caller]
    pub fn assert_entries(&self, expected: &[(&str, bool)]) {
        let expected: Vec<_> =
            expected.iter().map(|(name, success)| json!({"name": name, "success": success})).collect();
        assert_eq!(self.recording["entries"], json!(expected), "{}", self.log);
    }
}
