use proptest::prelude::*;
use proptest::sample::Index;
use samovar_shared::check::{Analysis, Environment};
use samovar_shared::document::{
    Document, Edit, EditError, ErrorHandling, HopCondition, Kind, Parameter, Point, Target,
};
use samovar_shared::editing::History;
use samovar_shared::registry::get_step_type;
use samovar_shared::settings::SettingKind;
use samovar_shared::{entries, steps};

use crate::files::{SAMPLES, build_fields_xml, build_ktr, build_proptest_config, parse_document};

/// The random values from which [`build_edit`] derives one edit.
pub type EditSeed = (u8, Index, Index, String);

pub fn generate_edit_seed() -> impl Strategy<Value = EditSeed> {
    (0..20u8, any::<Index>(), any::<Index>(), "[a-c é<&\n]{0,4}")
}

pub fn build_edit(document: &Document, (kind, a, b, text): EditSeed) -> Edit {
    let step_count = document.steps().len().max(1);
    let step = a.index(step_count);
    let other = b.index(step_count);
    let hop = a.index(document.hops().len().max(1));
    let position = Point { x: a.index(900) as i32 - 50, y: b.index(900) as i32 };
    let mut settings = Vec::new();
    if let Some(step_type) = get_step_type(document, step) {
        step_type
            .create_scope(&document.steps()[step].element)
            .walk(&mut |setting_ref| settings.push(setting_ref.clone()));
    }
    settings.retain(|setting_ref| {
        if kind < 16 {
            setting_ref.setting.is_value()
        } else {
            matches!(setting_ref.setting.kind, SettingKind::Grid(..))
        }
    });
    let setting_ref = (!settings.is_empty()).then(|| b.get(&settings));
    let pick_row = |index: Index| index.index(setting_ref.map_or(0, |grid| grid.list_rows().len()).max(1));
    match (kind, setting_ref) {
        (0, _) => {
            let types: Vec<_> = steps::list_step_types()
                .chain(entries::list_entry_types())
                .filter(|step_type| step_type.kind == document.kind())
                .collect();
            Edit::AddStep { xml: a.get(&types).build_new_xml(), position }
        }
        (1, _) => Edit::RemoveSteps(vec![step, other]),
        (2, _) => Edit::Rename { step, name: text },
        (3, _) => Edit::AddHop { from: step, to: other },
        (4, _) => Edit::RemoveHop(hop),
        (5, _) => Edit::EnableHop { hop, enabled: text.is_empty() },
        (6, _) => Edit::SetHopCondition { hop, condition: HopCondition::Failure },
        (7, _) => Edit::AddNote { text, position },
        (8, _) => Edit::SetParameters(
            text.split(' ').map(|name| Parameter { name: name.into(), ..Parameter::default() }).collect(),
        ),
        (9, _) => Edit::Paste { xml: document.copy_selection(&[step, other], &[0]), position: Some(position) },
        (10, _) if document.kind() == Kind::Transformation => {
            let target = document.steps().get(other).map(|step| step.name.clone()).unwrap_or_default();
            Edit::SetErrorHandling {
                step,
                error_handling: Some(ErrorHandling {
                    target,
                    enabled: true,
                    codes_field: text,
                    ..ErrorHandling::default()
                }),
            }
        }
        (11..16, Some(setting_ref)) => setting_ref.set(step, &text),
        (16 | 17, Some(grid)) => grid.insert_row(step, pick_row(a), &[]),
        (18, Some(grid)) => grid.remove_row(step, pick_row(a)),
        (19, Some(grid)) => grid.move_row(step, pick_row(a), pick_row(b)),
        _ => Edit::Move { step, to: position },
    }
}

proptest! {
    #![proptest_config(build_proptest_config(60))]

    #[test]
    fn edits_round_trip_and_undo_restores_the_bytes(file: Index, seeds in prop::collection::vec(generate_edit_seed(), 1..8)) {
        let original = &file.get(&SAMPLES).1;
        let mut history = History::new(original.clone());
        let mut analysis = Analysis::from_document(original);
        for seed in seeds {
            let _ = history.apply(&build_edit(history.document(), seed));
            let edited = history.document();
            let saved = Document::parse(&edited.to_bytes()).unwrap();
            prop_assert_eq!((saved.steps(), saved.hops(), saved.notes()), (edited.steps(), edited.hops(), edited.notes()));
            prop_assert_eq!((saved.error_handling(), saved.parameters()), (edited.error_handling(), edited.parameters()));
            prop_assert_eq!(saved.list_step_lines(), edited.list_step_lines());

            analysis = Analysis::new(edited, &Environment::default(), Some(&analysis));
            let full_analysis = Analysis::from_document(&saved);
            prop_assert_eq!(analysis.diagnostics(), full_analysis.diagnostics());
            prop_assert!((0..saved.steps().len()).all(|step| analysis.get_output_fields(step) == full_analysis.get_output_fields(step)));
        }
        let last = history.document().to_bytes();
        while history.undo() {}
        prop_assert_eq!(history.document().to_bytes(), original.to_bytes());
        while history.redo() {}
        prop_assert_eq!(history.document().to_bytes(), last);
    }
}

fn build_branching_document() -> Document {
    let filter = "<send_true_to>Yes</send_true_to><send_false_to>yes </send_false_to>";
    let plugin = "<target_step>yes</target_step><label>yes</label>";
    build_ktr(
        &[("filter", "FilterRows", filter), ("yes", "Dummy", ""), ("yes ", "Dummy", ""), ("plugin", "Unknown", plugin)],
        &["filter>yes", "filter>yes "],
    )
}

#[test]
fn a_rename_updates_every_reference_and_no_other_text() {
    let handling = ErrorHandling { target: "yes".into(), enabled: true, ..ErrorHandling::default() };
    let document =
        build_branching_document().apply(&Edit::SetErrorHandling { step: 3, error_handling: Some(handling) }).unwrap();
    let renamed = document.apply(&Edit::Rename { step: 1, name: "a<b".into() }).unwrap();
    let expected = document
        .to_text()
        .replace(">Yes<", ">a&lt;b<")
        .replace(">yes<", ">a&lt;b<")
        .replace("<label>a&lt;b", "<label>yes");
    assert_eq!(renamed.to_text(), expected);
    assert!(renamed.steps()[2].element.ptr_eq(&document.steps()[2].element));
    assert_eq!(
        document.apply(&Edit::Rename { step: 1, name: "FILTER".into() }).unwrap_err(),
        EditError::DuplicateName("FILTER".into())
    );
}

#[test]
fn removing_a_step_or_a_hop_removes_its_references() {
    for edit in [Edit::RemoveSteps(vec![1]), Edit::RemoveHop(0)] {
        let edited = build_branching_document().apply(&edit).unwrap();
        let filter = &edited.steps()[0].element;
        assert_eq!(
            (edited.hops().len(), filter.find_text("send_true_to"), filter.get_string("send_false_to")),
            (1, None, "yes ".into())
        );
    }
}

#[test]
fn pasted_steps_refer_to_each_other() {
    let document = build_branching_document();
    let clipboard = document.copy_selection(&[0, 1], &[]);
    assert!(clipboard.contains("<transformation-steps>\n  <steps>\n    <step>"), "{clipboard}");
    let pasted = document.apply(&Edit::Paste { xml: clipboard, position: Some(Point { x: 0, y: 200 }) }).unwrap();
    assert_eq!(pasted.hops()[2].get_endpoints(), Some((4, 5)));
    assert_eq!(pasted.steps()[4].element.get_string("send_true_to"), "yes 2");
    assert_eq!(pasted.steps()[5].position, Point { x: 128, y: 200 });
}

#[test]
fn inserted_xml_uses_the_files_indentation_and_line_endings() {
    let document = parse_document(
        "<transformation>\r\n\t<order/>\r\n\t<!-- keep -->\r\n\t<step>\r\n\t\t<name>a</name>\r\n\t</step>\r\n</transformation>",
    );
    let edit = Edit::InsertRow {
        target: Target::Step(0),
        path: "fields/field".into(),
        index: 0,
        xml: "<field><name>x</name></field>".into(),
    };
    let added =
        "<name>a</name>\r\n\t\t<fields>\r\n\t\t\t<field>\r\n\t\t\t\t<name>x</name>\r\n\t\t\t</field>\r\n\t\t</fields>";
    assert_eq!(document.apply(&edit).unwrap().to_text(), document.to_text().replace("<name>a</name>", added));
    let emptied = document.apply(&Edit::RemoveSteps(vec![0])).unwrap();
    assert_eq!(emptied.to_text(), "<transformation>\r\n\t<order/>\r\n\t<!-- keep -->\r\n</transformation>");
}

#[test]
fn typing_into_one_setting_is_one_undo_entry() {
    let mut history = History::new(build_ktr(&[("sort", "SortRows", &build_fields_xml("a"))], &[]));
    for (path, text) in [("prefix", "x"), ("prefix", "xy"), ("directory", "d"), ("directory", "di")] {
        history.apply_typing(&Edit::set(0, path, text)).unwrap();
    }
    history.undo();
    assert_eq!(["prefix", "directory"].map(|path| history.document().steps()[0].element.get_string(path)), ["xy", ""]);
    assert!(history.undo() && !history.undo());
}

#[test]
fn a_new_job_runs_its_first_entry_always_and_later_ones_on_success() {
    let build_add_entry = || Edit::AddStep {
        xml: "<entry><name>log</name><type>WRITE_TO_LOG</type></entry>".into(),
        position: Point::default(),
    };
    let edits =
        vec![build_add_entry(), build_add_entry(), Edit::AddHop { from: 0, to: 1 }, Edit::AddHop { from: 1, to: 2 }];
    let job = Document::new(Kind::Job, "a & b").apply(&Edit::Batch(edits)).unwrap();
    assert_eq!((job.name(), job.steps()[2].name.as_str()), ("a & b".into(), "log 2"));
    assert_eq!(
        job.hops().iter().map(|hop| hop.condition).collect::<Vec<_>>(),
        [HopCondition::Always, HopCondition::Success]
    );
}

#[test]
fn pasting_steps_adds_their_missing_connections() {
    let build_connection =
        |name: &str, host: &str| format!("<connection><name>{name}</name><server>{host}</server></connection>");
    let connections = ["shop", "warehouse", "unused"].map(|name| build_connection(name, "source")).concat();
    let steps = [
        ("in", "TableInput", "<connection>Shop</connection>"),
        ("out", "TableOutput", "<connection>warehouse</connection>"),
    ];
    let xml = crate::files::build_ktr_with(&connections, &steps, &["in>out"]).copy_selection(&[0, 1], &[]);
    let target = crate::files::build_ktr_with(&build_connection("warehouse", "target"), &[], &[]);
    let pasted = target.apply(&Edit::Paste { xml, position: None }).unwrap();
    let hosts: Vec<_> = pasted
        .connections()
        .map(|connection| [connection.get_string("name"), connection.get_string("server")])
        .collect();
    assert_eq!(hosts, [["warehouse", "target"], ["shop", "source"], ["warehouse 2", "source"]]);
    assert_eq!(pasted.steps()[1].element.get_string("connection"), "warehouse 2");
    let xml = pasted.copy_selection(&[0, 1], &[]);
    assert_eq!(pasted.apply(&Edit::Paste { xml, position: None }).unwrap().connections().count(), 3);
}

#[test]
fn an_edit_to_one_line_keeps_the_character_references_of_the_others() {
    let build_text = |limit: &str| {
        format!(
            "<transformation><step><name>in</name><sql>select &#x2a;&#xd;&#xa;from t&#xd;&#xa;where a &#x3d; {limit}&#xd;&#xa;order by 1</sql></step></transformation>"
        )
    };
    let edited = parse_document(&build_text("1"))
        .apply(&Edit::set(0, "sql", "select *\r\nfrom t\r\nwhere a = 2 * 3\r\norder by 1"))
        .unwrap();
    assert_eq!(edited.to_text(), build_text("2 &#x2a; 3"));
}
