//! The lone `-` of `[cat, -]`, which most readers take for text and our parser refuses.

use granit_parser::{Event, Options, Parser};

/// What the parser reads in place of such a dash. It has the same length, so no position moves.
pub(super) const STAND_IN: &str = "x";

/// `text`, with the stand-in for each dash that is a scalar of its own before `,`, `]` or `}`.
pub(super) fn with_stand_ins(text: &str, options: Options) -> String {
    let is_before_closer =
        |at: &usize| matches!(text.as_bytes().get(at + 1), Some(b',' | b']' | b'}'));
    let replaced = |dashes: &mut dyn Iterator<Item = usize>| {
        let mut copy = String::from(text);
        dashes.for_each(|at| copy.replace_range(at..at + 1, STAND_IN));
        copy
    };
    // Only the parser can tell which of them lie inside other text.
    let trial = replaced(&mut memchr::memchr_iter(b'-', text.as_bytes()).filter(is_before_closer));
    let events = Parser::new_from_str_with_options(&trial, options).map_while(Result::ok);
    let scalars = events
        .filter(|(event, _)| matches!(event, Event::Scalar { style, .. } if style.is_plain()));
    let lone = scalars
        .filter_map(|(_, place)| place.byte_range())
        .filter(|it| text.get(it.clone()) == Some("-"));
    replaced(&mut lone.map(|range| range.start))
}
