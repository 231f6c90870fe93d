//! Finding the one type that several can convert to, by Terraform's rules.

use std::collections::HashSet;

use super::types::Type;

/// Of types that differ in kind, this many are tried as the common one. It keeps the work linear.
const CANDIDATES_MAX: usize = 64;

/// The type that all of `types` convert to. `Dynamic` means that an untyped member decides later.
pub(crate) fn unify<'a>(types: impl IntoIterator<Item = &'a Type>) -> Option<Type> {
    unify_distinct(&distinct(types))
}

fn distinct<'a>(types: impl IntoIterator<Item = &'a Type>) -> Vec<&'a Type> {
    let mut kept: Vec<&Type> = Vec::new();
    let mut seen = None;
    for ty in types {
        let is_new = match kept.len() {
            0..8 => !kept.contains(&ty),
            _ => {
                seen.get_or_insert_with(|| kept.iter().copied().collect::<HashSet<_>>()).insert(ty)
            }
        };
        if is_new {
            kept.push(ty);
        }
    }
    kept
}

fn unify_distinct(types: &[&Type]) -> Option<Type> {
    let typed = || types.iter().copied().filter(|ty| **ty != Type::Dynamic);
    let (Some(first), false) = (typed().next(), types.len() == 1) else {
        return types.first().copied().cloned();
    };
    let has_untyped = typed().count() < types.len();
    let is_one_kind = typed().all(|ty| std::mem::discriminant(ty) == std::mem::discriminant(first));
    if is_one_kind && !first.is_primitive() {
        return if has_untyped { Some(Type::Dynamic) } else { unify_one_kind(first, types) };
    }
    let has = |is_kind: fn(&Type) -> bool| typed().any(is_kind);
    if has(|ty| matches!(ty, Type::Object(_))) && has(|ty| matches!(ty, Type::Tuple(_))) {
        return None;
    }
    let is_lists_and_tuples = typed().all(|ty| matches!(ty, Type::List(_) | Type::Tuple(_)));
    let loosened =
        (!has_untyped && (is_lists_and_tuples || typed().all(Type::is_mapping))).then(|| {
            let (structures, collections): (Vec<_>, Vec<_>) =
                typed().partition(|ty| ty.element().is_none());
            let loose = as_collection(&structures)?;
            unify(collections.into_iter().chain([&loose]))
        });
    loosened.flatten().or_else(|| pick_one(types))
}

/// Lists, sets, maps, tuples or objects, all of the kind of `first`.
fn unify_one_kind(first: &Type, types: &[&Type]) -> Option<Type> {
    if !types.iter().all(|ty| ty.has_shape_of(first)) {
        return as_collection(types);
    }
    let mut rows: Vec<_> = types.iter().map(|ty| ty.members()).collect();
    let columns = first.members().map(|_| unify(rows.iter_mut().filter_map(Iterator::next)));
    Some(first.with_members(columns.collect::<Option<Vec<_>>>()?))
}

/// The list that some tuples, or the map that some objects, all convert to.
fn as_collection(structures: &[&Type]) -> Option<Type> {
    let element = unify(structures.iter().flat_map(|ty| ty.members()))?;
    let collection =
        if structures.first()?.is_mapping() { Type::map(element) } else { Type::list(element) };
    structures.iter().all(|ty| ty.converts_to(&collection)).then_some(collection)
}

/// Between different kinds, one of the types is taken whole: the most general that all convert to.
fn pick_one(types: &[&Type]) -> Option<Type> {
    let mut candidates = types.to_vec();
    candidates.sort_by_cached_key(|ty| preference(ty));
    let fits = |candidate: &&Type| types.iter().all(|ty| ty.converts_to(candidate));
    candidates.into_iter().take(CANDIDATES_MAX).find(fits).cloned()
}

/// Lower is preferred: for the type itself, then for its elements.
fn preference(ty: &Type) -> Vec<u8> {
    let rank = |ty: &Type| match ty {
        Type::String | Type::List(_) | Type::Map(_) => 0,
        Type::Number | Type::Bool | Type::Set(_) => 1,
        Type::Tuple(_) | Type::Object(_) => 2,
        Type::Dynamic => 3,
    };
    std::iter::successors(Some(ty), |ty| ty.element()).map(rank).collect()
}

impl Type {
    /// Whether some values of this type convert to `target`.
    pub(crate) fn converts_to(&self, target: &Type) -> bool {
        match (self, target) {
            (Self::Dynamic, _) | (_, Self::Dynamic) => true,
            (Self::String, other) | (other, Self::String) => other.is_primitive(),
            (Self::Tuple(members), Self::List(element) | Self::Set(element))
                if **element == Self::Dynamic =>
            {
                let is_untyped = || members.iter().all(|member| *member == Self::Dynamic);
                unify(&**members).is_some_and(|common| common != Self::Dynamic) || is_untyped()
            }
            (Self::Object(members), Self::Map(element)) if **element == Self::Dynamic => {
                members.is_empty() || unify(self.members()).is_some()
            }
            (
                Self::List(_) | Self::Set(_) | Self::Tuple(_),
                Self::List(element) | Self::Set(element),
            )
            | (Self::Map(_) | Self::Object(_), Self::Map(element)) => {
                self.members().all(|member| member.converts_to(element))
            }
            (Self::Tuple(a), Self::Tuple(b)) => {
                a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| a.converts_to(b))
            }
            (Self::Object(_) | Self::Map(_), Self::Object(wanted)) => {
                wanted.iter().all(|(name, ty)| {
                    self.element()
                        .or_else(|| self.attribute(name))
                        .is_some_and(|found| found.converts_to(ty))
                })
            }
            _ => self == target,
        }
    }

    /// `target` with each `Dynamic` replaced by what a value of this type would leave there.
    pub(super) fn converted_to(&self, target: &Type) -> Type {
        match (self, target) {
            (_, Self::Dynamic) => self.clone(),
            (Self::Dynamic, _) => target.clone(),
            (_, Self::List(element) | Self::Set(element) | Self::Map(element)) => {
                let common = unify(self.members()).unwrap_or(Self::Dynamic);
                target.with_members([common.converted_to(element)])
            }
            (_, Self::Object(wanted)) => target.with_members(wanted.iter().map(|(name, ty)| {
                self.element().or_else(|| self.attribute(name)).unwrap_or(ty).converted_to(ty)
            })),
            _ => target
                .with_members(self.members().zip(target.members()).map(|(a, b)| a.converted_to(b))),
        }
    }
}
