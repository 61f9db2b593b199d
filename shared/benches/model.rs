//! Benchmarks the web UI's work per keystroke, and a diff. Run with `cargo bench -p samovar-shared --bench model`.

use std::hint::black_box;
use std::time::Instant;

use samovar_shared::check::{Analysis, Environment};
use samovar_shared::diff::Diff;
use samovar_shared::document::{Document, Edit, Kind, Point};
use samovar_shared::steps;
use samovar_shared::xml::{Element, Layout};

/// Builds a chain of `step_count` steps: a Data grid with 20 fields, then Sort rows steps with 5 keys each.
fn build_chain(step_count: usize) -> Document {
    let build_add_step_edit = |id: &str, field_count: usize| {
        let mut step = Element::parse(&steps::find_step_type(id).expect("the step type is declared").build_new_xml())
            .expect("new_xml returns valid XML");
        (0..field_count).for_each(|row_index| {
            _ = step.set(&format!("fields/field[{row_index}]/name"), &format!("field{row_index}"), &Layout::default())
        });
        Edit::AddStep { xml: step.to_xml(), position: Point::default() }
    };
    let steps = std::iter::once(build_add_step_edit("DataGrid", 20))
        .chain(std::iter::repeat_n(build_add_step_edit("SortRows", 5), step_count - 1));
    let hops = (1..step_count).map(|to| Edit::AddHop { from: to - 1, to });
    let document = Document::new(Kind::Transformation, "chain").apply(&Edit::Batch(steps.chain(hops).collect()));
    Document::parse(&document.expect("the edits apply").to_bytes()).expect("the document parses")
}

fn run_benchmark(title: &str, operation: &dyn Fn()) {
    let mut durations_ms: Vec<f64> = (0..21)
        .map(|_| {
            let start_time = Instant::now();
            operation();
            start_time.elapsed().as_secs_f64() * 1000.0
        })
        .collect();
    durations_ms.sort_by(f64::total_cmp);
    println!("{:8.2} ms  {title}", durations_ms[durations_ms.len() / 2]);
}

fn main() {
    let document = build_chain(1000);
    let bytes = document.to_bytes();
    let analysis = Analysis::from_document(&document);
    run_benchmark("open and check 1,000 steps", &|| {
        drop(black_box(Analysis::from_document(&Document::parse(&bytes).expect("the document parses"))))
    });
    for (title, edit) in [
        ("edit one step of 1,000, and check", Edit::set(500, "prefix", "x")),
        ("rename a field that reaches all 1,000, and check", Edit::set(0, "fields/field[19]/name", "x")),
        ("rename one step of 1,000, and check", Edit::Rename { step: 500, name: "x".into() }),
    ] {
        run_benchmark(title, &|| {
            drop(black_box(Analysis::new(
                &document.apply(&edit).expect("the edit applies"),
                &Environment::default(),
                Some(&analysis),
            )))
        });
    }

    let before = build_chain(300);
    let edits = (0..300).map(|step| Edit::set(step, "fields/field[2]/name", "other")).collect();
    let [before, after] =
        [before.clone(), before.apply(&Edit::Batch(edits)).expect("the edits apply")].map(|version| version.to_bytes());
    run_benchmark("open and compare two files of 300 steps, all changed", &|| {
        let [before, after] = [&before, &after].map(|bytes| Document::parse(bytes).expect("the document parses"));
        black_box(Diff::from_versions(&before, &after));
    });
}
