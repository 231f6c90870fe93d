//! The characters that Terraform counts: grapheme clusters, by the rules of Unicode 15.0.

use unicode_general_category::GeneralCategory::{NonspacingMark, OtherLetter, SpacingMark};
use unicode_general_category::get_general_category;
use unicode_segmentation::UnicodeSegmentation;

const ZERO_WIDTH_JOINER: char = '\u{200d}';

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

/// What finding the characters of `text` costs.
pub(super) fn steps(text: &str) -> u64 {
    text.len() as u64 / if is_one_byte_each(text) { 256 } else { 2 }
}

fn is_one_byte_each(text: &str) -> bool {
    text.is_ascii() && !text.contains('\r')
}

/// Later versions of Unicode join the consonants of an Indic conjunct into one cluster. Before
/// that, no letter joined the mark before it, but for the vowel AM of Thai and Lao.
fn first_consonant_end(cluster: &str) -> usize {
    let is_mark = |c| {
        c == ZERO_WIDTH_JOINER || matches!(get_general_category(c), NonspacingMark | SpacingMark)
    };
    let is_consonant =
        |c| get_general_category(c) == OtherLetter && !matches!(c, '\u{e33}' | '\u{eb3}');
    let mut pairs = cluster.chars().zip(cluster.char_indices().skip(1));
    let joint = pairs.find(|&(before, (_, next))| is_mark(before) && is_consonant(next));
    joint.map_or(cluster.len(), |(_, (at, _))| at)
}
