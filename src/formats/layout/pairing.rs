//! Which member of a result stands for which of the file. Any pairing gives the right data; a good
//! one changes the least text.

use foldhash::{HashMap, HashSet};

use crate::document::{Key, Shape, View};
use crate::source::Span;
use crate::value::Value;

pub(super) type Entry<'a> = (Key<'a>, View<'a>);

/// What becomes of each written member, and the members that are new.
pub(super) struct Pairs<T> {
    pub kept: Vec<Option<T>>,
    pub added: Vec<T>,
}

/// Pairs by the text of a key or else, for a computed one, by its place.
pub(super) fn entries<'k, 'a>(
    keys: impl Iterator<Item = (&'k str, Span)> + Clone,
    map: View<'a>,
) -> Pairs<Entry<'a>> {
    let mut new: Vec<_> = map.entries().map(Some).collect();
    let mut in_turn = new.iter().flatten();
    if keys.clone().all(|(text, _)| in_turn.next().is_some_and(|(key, _)| key.text == text)) {
        let added = in_turn.copied().collect::<Vec<_>>();
        new.truncate(new.len() - added.len());
        return Pairs { kept: new, added };
    }
    let by_text: HashMap<&str, usize> =
        new.iter().flatten().map(|(key, _)| key.text).zip(0..).collect();
    let mut kept: Vec<_> =
        keys.clone().map(|(text, _)| new.get_mut(*by_text.get(text)?)?.take()).collect();
    let left =
        new.iter().zip(0..).filter_map(|(entry, at)| Some((entry.as_ref()?.0.span.range(), at)));
    let by_place: HashMap<_, usize> = left.collect();
    for (entry, (_, span)) in kept.iter_mut().zip(keys).filter(|(entry, _)| entry.is_none()) {
        *entry = by_place.get(&span.range()).and_then(|at| new.get_mut(*at)?.take());
    }
    Pairs { kept, added: new.into_iter().flatten().collect() }
}

/// Pairs by position, past the items that are gone.
pub(super) fn items<'a>(
    spans: impl Iterator<Item = Span> + Clone,
    list: View<'a>,
) -> Pairs<View<'a>> {
    let length = if let Shape::Sequence(length) = list.shape() { length } else { 0 };
    let mut gone = spans.clone().count().saturating_sub(length);
    let written: HashSet<_> = spans.clone().take_while(|_| gone > 0).map(Span::range).collect();
    let mut new = list.items().peekable();
    let pair = |span: Span| {
        let is_later = |item: &View<'_>| item.span != span && written.contains(&item.span.range());
        let item = new.next_if(|item| gone == 0 || !is_later(item));
        gone -= usize::from(item.is_none() && gone > 0);
        item
    };
    let kept = spans.map(pair).collect();
    Pairs { kept, added: new.collect() }
}

/// Whether the scalar `written` can stay for `new`. A spelling counts, since `yes` may not be `"yes"`.
#[inline]
pub(super) fn is_same_scalar(written: &Value, new: View<'_>) -> bool {
    let Some(new) = new.as_value() else { return false };
    if let (Value::String(written), Value::String(new)) = (written, new)
        && written.spelling().is_none()
        && new.spelling().is_none()
    {
        return written.as_str() == new.as_str();
    }
    let spelling = |value| Value::spelling(Value::under_tag(value)).map(|it| it.text.as_str());
    written == new && spelling(written) == spelling(new)
}

#[cfg(feature = "yaml")]
pub(super) fn is_same(a: View<'_>, b: View<'_>) -> bool {
    match (a.shape(), b.shape()) {
        (Shape::Scalar(scalar), _) => is_same_scalar(scalar, b),
        (Shape::Tagged(one), Shape::Tagged(other)) => {
            one == other && is_same(a.under_tag(), b.under_tag())
        }
        (Shape::Sequence(one), Shape::Sequence(other)) => {
            one == other && a.items().zip(b.items()).all(|(a, b)| is_same(a, b))
        }
        (Shape::Mapping(one), Shape::Mapping(other)) if one == other => {
            let own = Vec::from_iter(a.entries());
            let pairs = entries(own.iter().map(|(key, _)| (key.text, key.span)), b);
            own.iter()
                .zip(pairs.kept)
                .all(|(a, b)| b.is_some_and(|b| a.0.text == b.0.text && is_same(a.1, b.1)))
        }
        _ => false,
    }
}
