//! Sets `cfg(corpus)` if the optional corpus of third-party Kettle files exists. Without it, the tests that read the
//! corpus are ignored. After adding the corpus to a tree that is already built, touch this file.

use std::path::Path;

/// A file of the corpus, which is in a sibling directory of the project.
const CORPUS_INDEX: &str = "../../shared/corpus/revisions/index.tsv";

fn main() {
    println!("cargo::rustc-check-cfg=cfg(corpus)");
    println!("cargo::rerun-if-changed=build.rs");
    // Cargo treats a missing path as changed, so tracking it unconditionally would rebuild the crate every time.
    if Path::new(CORPUS_INDEX).exists() {
        println!("cargo::rerun-if-changed={CORPUS_INDEX}");
        println!("cargo::rustc-cfg=corpus");
    }
}
