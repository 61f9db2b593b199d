//! The steps that sort, group and join. This module builds their settings from a compact notation.

mod bounded;
mod fuzzy;
mod kettle_bugs;
mod models;
mod pruning;
mod reshaping;
mod tables;

use crate::kettle::Ktr;

const COPY_ROWS: &str = "<distribute>N</distribute>";

/// Expands `template` once for each item, replacing `$0`, `$1` and so on with the item's `|`-separated parts.
fn expand_template(items: &[&str], template: &str) -> String {
    let expand_item = |item: &&str| {
        let parts: Vec<&str> = item.split('|').collect();
        (0..6).fold(template.to_owned(), |text, index| {
            text.replace(&format!("${index}"), parts.get(index).unwrap_or(&""))
        })
    };
    items.iter().map(expand_item).collect()
}

/// Each key is `name|ascending|case sensitive|collator enabled|strength|presorted`.
fn build_sort_settings(keys: &[&str]) -> String {
    let key = "<field><name>$0</name><ascending>$1</ascending><case_sensitive>$2</case_sensitive>\
               <collator_enabled>$3</collator_enabled><collator_strength>$4</collator_strength><presorted>$5</presorted></field>";
    format!("<fields>{}</fields>", expand_template(keys, key))
}

fn build_field_names(parent: &str, fields: &[&str]) -> String {
    format!("<{parent}>{}</{parent}>", expand_template(fields, "<field><name>$0</name></field>"))
}

/// Each aggregate is `function|subject|value`.
fn build_group_settings(keys: &[&str], aggregates: &[&str]) -> String {
    let aggregate =
        "<field><aggregate>$0 of $1</aggregate><subject>$1</subject><type>$0</type><valuefield>$2</valuefield></field>";
    format!("{}<fields>{}</fields>", build_field_names("group", keys), expand_template(aggregates, aggregate))
}

/// Each value is `name|new name|default|type`.
fn build_lookup_settings(from: &str, keys: &[&str], values: &[&str]) -> String {
    let keys = expand_template(keys, "<key><name>$0</name><field>$0</field></key>");
    let values = expand_template(
        values,
        "<value><name>$0</name><rename>$1</rename><default>$2</default><type>$3</type></value>",
    );
    format!("<from>{from}</from><lookup>{keys}{values}</lookup>")
}

/// Joins the steps `left` and `right`.
fn build_merge_join_settings(kind: &str, keys: &[&str]) -> String {
    let keys = expand_template(keys, "<key>$0</key>");
    format!(
        "<join_type>{kind}</join_type><step1>left</step1><step2>right</step2><keys_1>{keys}</keys_1><keys_2>{keys}</keys_2>"
    )
}

fn build_multiway_join_settings(kind: &str, steps: &[&str], key: &str) -> String {
    let step_elements: String =
        steps.iter().enumerate().map(|(index, step)| format!("<step{index}>{step}</step{index}>")).collect();
    let keys = format!("<key>{key}</key>").repeat(steps.len());
    format!(
        "<join_type>{kind}</join_type>{step_elements}<number_input>{}</number_input><keys>{keys}</keys>",
        steps.len()
    )
}

/// Compares the step `right` with the reference `left`.
fn build_merge_rows_settings(key: &str, value: &str) -> String {
    format!(
        "<keys><key>{key}</key></keys><values><value>{value}</value></values><flag_field>flag</flag_field>\
         <reference>left</reference><compare>right</compare>"
    )
}

/// Pivots `v` by `k`. Each target is `key value|type|aggregation`.
fn build_denormaliser_settings(keys: &[&str], targets: &[&str]) -> String {
    let target = "<field><field_name>v</field_name><key_value>$0</key_value><target_name>$0 $2</target_name>\
                  <target_type>$1</target_type><target_aggregation_type>$2</target_aggregation_type></field>";
    format!(
        "<key_field>k</key_field>{}<fields>{}</fields>",
        build_field_names("group", keys),
        expand_template(targets, target)
    )
}

/// Returns a transformation with the Data grid `in`, followed by `step`.
fn build_single_step(fields: &[&str], rows: &[&[&str]], kind: &str, settings: &str) -> Ktr {
    Ktr::new().grid("in", fields, rows).step("step", kind, settings).hops(&["in", "step"])
}

/// Adds `step`, fed by the steps `left` and `right`.
fn add_two_input_step(ktr: Ktr, kind: &str, settings: &str) -> Ktr {
    ktr.step("step", kind, settings).hops(&["left", "step"]).hops(&["right", "step"])
}
