//! Noticing that a file's own syntax has tripped over a marker.

pub(super) const QUOTE_THE_MARKER: &str =
    "put the whole value in single quotes; a lone marker keeps its value's type even so";

/// Whether a marker stands outside quotes and comments, on the line of `offset` and not after it.
pub(super) fn has_bare_marker(text: &str, offset: usize) -> bool {
    let before = text.get(..offset).unwrap_or(text);
    let start = before.rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let line = text.as_bytes().get(start..text.len().min(offset + 2)).unwrap_or_default();
    let mut quote = None;
    for pair in line.windows(2) {
        match (pair, quote) {
            ([b'$', b'{' | b'<'] | [b'%', b'{'], None) => return true,
            ([b' ', b'#'], None) => return false,
            ([opening @ (b'"' | b'\''), _], None) => quote = Some(opening),
            ([closing, _], Some(opening)) if closing == opening => quote = None,
            _ => {}
        }
    }
    false
}
