//! The set of selected steps, hops and notes.

use std::collections::BTreeSet;

use samovar_shared::canvas::scene::Item;
use samovar_shared::document::Document;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection(BTreeSet<Item>);

impl Selection {
    pub fn contains(&self, item: Item) -> bool {
        self.0.contains(&item)
    }

    pub fn items(&self) -> impl DoubleEndedIterator<Item = Item> {
        self.0.iter().copied()
    }

    pub fn get_single_item(&self) -> Option<Item> {
        self.0.first().copied().filter(|_| self.0.len() == 1)
    }

    pub fn get_single_step(&self) -> Option<usize> {
        self.get_single_item()?.as_step()
    }

    pub fn list_steps(&self) -> Vec<usize> {
        self.items().filter_map(Item::as_step).collect()
    }

    pub fn list_hops(&self) -> Vec<usize> {
        self.items().filter_map(Item::as_hop).collect()
    }

    pub fn list_notes(&self) -> Vec<usize> {
        self.items().filter_map(Item::as_note).collect()
    }

    pub fn with_toggled(&self, item: Item) -> Selection {
        Selection(&self.0 ^ &BTreeSet::from([item]))
    }

    /// Maps the selection from `before` to `after`, in which its items may have different indexes.
    pub fn remap_indexes(&self, before: &Document, after: &Document) -> Selection {
        let remap_item = |item: Item| match item {
            Item::Step(index) => {
                let name = &before.steps().get(index)?.name;
                let is_same_index = after.steps().get(index).is_some_and(|step| step.name == *name);
                let renamed_index = (before.steps().len() == after.steps().len()).then_some(index);
                if is_same_index { Some(item) } else { after.find_step_index(name).or(renamed_index).map(Item::Step) }
            }
            Item::Hop(_) => (before.hops().len() == after.hops().len()).then_some(item),
            Item::Note(_) => (before.notes().len() == after.notes().len()).then_some(item),
        };
        self.items().filter_map(remap_item).collect()
    }
}

impl From<Item> for Selection {
    fn from(item: Item) -> Selection {
        Selection(BTreeSet::from([item]))
    }
}

impl FromIterator<Item> for Selection {
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Selection {
        Selection(items.into_iter().collect())
    }
}
