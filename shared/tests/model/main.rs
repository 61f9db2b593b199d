//! Invariants of the document model, tested on small files, the conformance cases and, if present, a corpus of real
//! files.

mod check;
mod constants;
mod corpus;
mod declarations;
mod dialects;
mod diff;
mod document;
mod files;
mod identity;
mod index;
mod lineage_corpus;
mod merge;
mod merge_conflicts;
mod module_cycles;
mod refactor;
mod renames;
mod resources;
mod row_comparison;
mod secrets;
mod xml;
