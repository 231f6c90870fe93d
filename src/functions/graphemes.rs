//! The characters that Terraform counts: grapheme clusters, by the rules of Unicode 15.0.

use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_segmentation::UnicodeSegmentation;

pub(super) fn split(text: &str) -> impl Iterator<Item = &str> {
    text.graphemes(true).flat_map(|mut cluster| {
        std::iter::from_fn(move || {
            let (first, rest) = cluster.split_at(first_consonant_end(cluster));
            cluster = rest;
            Some(first).filter(|first| !first.is_empty())
        })
    })
}

pub(super) fn count(text: &str) -> usize {
    if is_one_byte_each(text) { text.len() } else { split(text).count() }
}

/// The first `count` characters, or all if there are fewer, and the rest.
pub(super) fn split_at(text: &str, count: usize) -> (&str, &str) {
    if is_one_byte_each(text) {
        return text.split_at(count.min(text.len()));
    }
    text.split_at(split(text).take(count).map(str::len).sum())
}

fn is_one_byte_each(text: &str) -> bool {
    text.is_ascii() && !text.contains('\r')
}

/// Later versions of Unicode join the consonants of an Indic conjunct into one cluster. No other
/// rule joins a letter to a character from which, with nothing before them, it would stand apart.
fn first_consonant_end(cluster: &str) -> usize {
    let mut pairs = cluster.char_indices().zip(cluster.char_indices().skip(1));
    let joint = pairs.find(|&((start, _), (at, next))| {
        get_general_category(next) == GeneralCategory::OtherLetter
            && cluster[start..at + next.len_utf8()].graphemes(true).count() > 1
    });
    joint.map_or(cluster.len(), |(_, (at, _))| at)
}
