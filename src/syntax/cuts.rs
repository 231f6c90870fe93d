//! Where a long template can be cut, so that its pieces are parsed one at a time.

use super::delimiters::Delimiters;

/// The end of a first piece of `text` with at least `least` bytes. Provided that the piece parses,
/// it and the rest mean together what the whole does.
pub(crate) fn first_cut(text: &str, least: usize, delimiters: Delimiters) -> Option<usize> {
    let near = text.as_bytes().get(least..least.checked_mul(2)?)?;
    // A line's end is the less likely to be inside a marker.
    let end = least + 1 + memchr::memchr(b'\n', near).or_else(|| memchr::memchr(b' ', near))?;
    let (piece, rest) = text.split_at(end);
    // `~` strips white space, and a directive's keyword may follow it.
    let is_by_marker =
        piece.trim_end().bytes().rev().take(2).any(|byte| matches!(byte, b'~' | b'{'))
            || rest.trim_start().bytes().take(3).any(|byte| byte == b'~');
    // Whether a `>` closes its marker beyond doubt depends on the next `<` or `>`.
    let has_doubt = delimiters.has_angle()
        && memchr::memmem::find(piece.as_bytes(), b"$<").is_some()
        && memchr::memchr2(b'<', b'>', rest.as_bytes())
            .is_some_and(|at| rest.as_bytes()[at] == b'>');
    (!is_by_marker && !has_doubt).then_some(end)
}
