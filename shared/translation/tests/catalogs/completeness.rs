//! Every catalog has exactly the keys that the source code uses.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use polib::catalog::Catalog;
use polib::message::Message;
use polib::po_file;
use samovar_translation::Template;

use crate::keys::{get_project_root, list_keys};

fn read_catalogs() -> Vec<(PathBuf, Catalog)> {
    let entries = std::fs::read_dir(get_project_root().join("assets/translations")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let catalogs: Vec<_> = paths.map(|path| (path.clone(), po_file::parse(&path).unwrap())).collect();
    assert!(!catalogs.is_empty());
    catalogs
}

fn find_translation<'a>(catalog: &'a Catalog, key: &str) -> &'a str {
    catalog.find_message(None, key, None).map_or("", |message| message.msgstr().unwrap())
}

fn list_placeholders(text: &str) -> BTreeSet<String> {
    Template::parse(text).list_placeholders().map(str::to_owned).collect()
}

#[test]
fn catalogs_have_no_missing_or_unused_key() {
    let keys = list_keys();
    let key_texts: HashSet<_> = keys.iter().map(|key| key.text.as_str()).collect();
    for (path, catalog) in read_catalogs() {
        let missing_keys: Vec<_> = key_texts.iter().filter(|key| find_translation(&catalog, key).is_empty()).collect();
        let unused_keys: Vec<_> =
            catalog.messages().map(|message| message.msgid()).filter(|key| !key_texts.contains(key)).collect();
        assert!(
            missing_keys.is_empty() && unused_keys.is_empty(),
            "run `make translations`, and complete {}\nmissing: {missing_keys:#?}\nunused: {unused_keys:#?}",
            path.display()
        );
    }
}

/// A translation may omit a placeholder, such as one for an English plural ending.
#[test]
fn translations_use_only_the_placeholders_of_their_keys() {
    for (path, catalog) in read_catalogs() {
        let invalid_keys: Vec<_> = catalog
            .messages()
            .filter(|message| {
                !list_placeholders(message.msgstr().unwrap()).is_subset(&list_placeholders(message.msgid()))
            })
            .map(|message| message.msgid())
            .collect();
        assert!(invalid_keys.is_empty(), "{}: {invalid_keys:#?}", path.display());
    }
}

#[test]
#[ignore = "`make translations` runs it, to add the new keys to each catalog and remove the unused ones"]
fn update_catalogs() {
    let keys = list_keys();
    for (path, old_catalog) in read_catalogs() {
        let mut catalog = Catalog::new(old_catalog.metadata.clone());
        for key in &keys {
            let message = Message::build_singular()
                .with_source(key.source.clone())
                .with_msgid(key.text.clone())
                .with_msgstr(find_translation(&old_catalog, &key.text).to_owned())
                .done();
            catalog.append_or_update(message);
        }
        po_file::write_to_file(&catalog, &path).unwrap();
    }
}
