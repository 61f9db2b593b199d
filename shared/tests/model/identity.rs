use samovar_shared::diff::FileIdentity;
use samovar_shared::document::{Document, Edit};

use crate::files::{build_fields_xml, build_ktr, get_corpus_directory, list_kettle_files, open_document};

fn is_same_file(left: &Document, right: &Document) -> bool {
    FileIdentity::from_document(left).get_similarity(&FileIdentity::from_document(right)).is_some()
}

fn build_export(table: &str, columns: &str) -> Document {
    let query = format!("<connection>db</connection><sql>select * from {table} where id is not null</sql>");
    let output = format!("<file><name>{table}</name><extention>txt</extention></file>{}", build_fields_xml(columns));
    build_ktr(&[("Read", "TableInput", &query), ("Write", "TextFileOutput", &output)], &["Read>Write"])
}

#[test]
fn files_with_the_same_graph_and_different_settings_are_different_files() {
    let orders = build_export("orders", "id amount ordered_on");
    assert!(!is_same_file(&orders, &build_export("customers", "id name city")));
    assert!(is_same_file(&orders, &build_export("orders", "id amount ordered_on tax")));
    let renames =
        ["Query", "Export"].iter().enumerate().map(|(step, name)| Edit::Rename { step, name: name.to_string() });
    assert!(is_same_file(&orders, &orders.apply(&Edit::Batch(renames.collect())).unwrap()));
}

#[test]
#[cfg_attr(not(corpus), ignore = "requires the corpus of third-party files")]
fn real_revisions_are_one_file_and_files_of_different_projects_are_not() {
    let paths = list_kettle_files(&get_corpus_directory("revisions"));
    let pairs: Vec<_> =
        paths.chunks(2).map(|pair| (&pair[0], open_document(&pair[0]), open_document(&pair[1]))).collect();
    let missed: Vec<_> =
        pairs.iter().filter(|(_, after, before)| !is_same_file(before, after)).map(|pair| pair.0).collect();
    assert!(missed.len() * 10 < pairs.len(), "{missed:?} of {}", pairs.len());

    let projects = get_corpus_directory("files").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let first_files = projects.filter_map(|project| list_kettle_files(&project).into_iter().next());
    let identities: Vec<_> = first_files
        .filter_map(|path| {
            Some((FileIdentity::from_document(&Document::parse(&std::fs::read(&path).ok()?).ok()?), path))
        })
        .collect();
    for (index, (identity, path)) in identities.iter().enumerate() {
        let similar = identities[..index].iter().find(|(other, _)| identity.get_similarity(other).is_some());
        assert_eq!(similar.map(|(_, path)| path), None, "{path:?}");
    }
}
