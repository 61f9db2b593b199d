//! Ranks names against a search query.

/// Returns the match rank (lower is better), or `None` if a word of `query` is in neither `title` nor `aliases`.
fn compute_rank(query: &str, title: &str, aliases: &str) -> Option<u8> {
    let title = title.to_lowercase();
    let aliases = aliases.to_lowercase();
    let iter_words = || query.split_whitespace();
    if title == query {
        Some(0)
    } else if title.starts_with(query) {
        Some(1)
    } else if iter_words().all(|word| title.split_whitespace().any(|part| part.starts_with(word))) {
        Some(2)
    } else if iter_words().all(|word| title.contains(word)) {
        Some(3)
    } else if aliases.starts_with(query) {
        Some(4)
    } else {
        iter_words().all(|word| title.contains(word) || aliases.contains(word)).then_some(5)
    }
}

/// Returns the items that match `query`, best first. `get_names` returns an item's title and aliases.
pub fn rank_matches<'a, T>(query: &str, items: &'a [T], get_names: impl Fn(&T) -> (&str, &str)) -> Vec<&'a T> {
    let query = query.trim().to_lowercase();
    let rank_item = |item: &'a T| Some((compute_rank(&query, get_names(item).0, get_names(item).1)?, item));
    let mut matches: Vec<(u8, &T)> = items.iter().filter_map(rank_item).collect();
    matches.sort_by_key(|(rank, _)| *rank);
    matches.into_iter().map(|(_, item)| item).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search_steps(query: &str) -> Vec<&'static str> {
        let steps = [("Java filter", ""), ("Filter rows", "过滤记录 FilterRows"), ("Sort rows", "排序记录")];
        rank_matches(query, &steps, |step| *step).iter().map(|step| step.0).collect()
    }

    #[test]
    fn a_title_prefix_match_ranks_first() {
        assert_eq!(search_steps("FILT"), ["Filter rows", "Java filter"]);
        assert_eq!(search_steps("rows so"), ["Sort rows"]);
    }

    #[test]
    fn aliases_are_searched() {
        assert_eq!(search_steps("过滤"), ["Filter rows"]);
    }
}
