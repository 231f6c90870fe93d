//! A state, with each instance under the address that it has in the configuration now.

use foldhash::{HashMap, HashSet};

use super::declarations::OtherBlock;
use super::load::{Folder, Folders};
use crate::document::Document;
use crate::error::{Error, Result};
use crate::state::{self, InstanceKey, KeyedNames, Mode, names_of, path_of};
use crate::value::{Path, Text, Value};

#[derive(Clone, Default)]
pub(super) struct State {
    pub instances: Vec<Stored>,
    positions: HashMap<Path, usize>,
    pub outputs: Vec<(Text, Value)>,
}

#[derive(Clone)]
pub(super) struct Stored {
    pub names: KeyedNames,
    /// As the file has them.
    pub previous: KeyedNames,
    pub mode: Mode,
    pub attributes: Value,
    pub is_tainted: bool,
}

impl State {
    /// A file with nothing in it is no state.
    pub fn read(document: &Document) -> Result<Self> {
        if document.is_blank()
            && document.sources().first().is_some_and(|it| it.source.text.is_empty())
        {
            return Ok(Self::default());
        }
        let instances = state::instances(document)?.into_iter().map(|instance| {
            let (names, attributes) =
                (instance.address.keyed_names(), instance.attributes.to_value());
            attributes
                .check_numbers()
                .map_err(|limit| Error::new(limit).under_key(&path_of(&names)))?;
            let attributes = attributes.without_spellings().map_members(|name, value| {
                let ty =
                    instance.types.iter().find(|(typed, _)| name.key().as_ref() == Some(typed));
                ty.and_then(|(_, ty)| value.convert(ty).ok()).unwrap_or_else(|| value.clone())
            });
            Ok(Stored {
                previous: names.clone(),
                names,
                mode: instance.address.mode,
                attributes,
                is_tainted: instance.is_tainted,
            })
        });
        Ok(Self {
            instances: instances.collect::<Result<_>>()?,
            positions: HashMap::default(),
            outputs: state::outputs(document)?,
        })
    }

    pub fn get(&self, address: &Path) -> Option<&Stored> {
        self.instances.get(*self.positions.get(address)?)
    }

    pub fn has_secrets(&self) -> bool {
        self.instances
            .iter()
            .map(|it| &it.attributes)
            .chain(self.outputs.iter().map(|(_, it)| it))
            .any(Value::contains_sensitive)
    }

    /// Follows the `moved` blocks, and a `count` that was added or removed. No instance takes another's place.
    pub fn follow_moves(&mut self, folders: &Folders) {
        /// A longer chain is a loop.
        const MOVES_MAX: usize = 100;
        let mut taken: HashSet<KeyedNames> =
            self.instances.iter().map(|it| it.previous.clone()).collect();
        let mut moves = Moves { folders, of_folders: HashMap::default() };
        // One that is blocked may move once the instance in its way has.
        self.instances.iter_mut().for_each(|it| it.names.clone_from(&it.previous));
        for _ in 0..MOVES_MAX {
            let mut has_moved = false;
            for Stored { names, previous, .. } in &mut self.instances {
                if let Some(next) =
                    moves.next(names).filter(|next| next != previous && taken.insert(next.clone()))
                {
                    taken.remove(&std::mem::replace(names, next));
                    has_moved = true;
                }
            }
            if !has_moved {
                break;
            }
        }
        self.positions = self.instances.iter().map(|it| path_of(&it.names)).zip(0..).collect();
    }
}

/// Each module on the way to the instance `names`, outermost first, with the number of names before it.
pub(super) fn modules_on<'f>(
    folders: &'f Folders,
    names: &[(Text, Option<InstanceKey>)],
) -> Vec<(&'f Folder, usize)> {
    let (mut found, mut key) = (vec![(&folders.root, 0)], String::new());
    while let Some(&(folder, at)) = found.last()
        && let Some([(word, None), (name, _), _, _, ..]) = names.get(at..)
        && word == "module"
    {
        key.extend([if at > 0 { "." } else { "" }, name]);
        let call = folder.declarations.item(&["module".into(), name.clone().into()]);
        let Some(inner) =
            call.and_then(|call| folders.folder(&folders.target(call, || key.clone())?))
        else {
            break;
        };
        found.push((inner, at + 2));
    }
    found
}

/// The address in an attribute of a block.
pub(super) fn address_in(block: &OtherBlock, name: &str) -> Option<KeyedNames> {
    let mut names = names_of(&block.content.code(name)?.ast)?;
    names.drain(..usize::from(names.len() == 3 && names[0].0 == "resource"));
    Some(names)
}

/// Whether `names` is `start`, or lies inside it. The last key counts only if it `is_keyed`.
pub(super) fn starts_with(
    names: &[(Text, Option<InstanceKey>)],
    start: &[(Text, Option<InstanceKey>)],
    is_keyed: bool,
) -> bool {
    let Some(((name, key), outer)) = start.split_last() else { return false };
    names.starts_with(outer)
        && names.get(outer.len()).is_some_and(|own| own.0 == *name && (!is_keyed || own.1 == *key))
}

struct Moves<'f> {
    folders: &'f Folders,
    /// By the address in memory of the folder.
    of_folders: HashMap<usize, Vec<(KeyedNames, KeyedNames)>>,
}

impl Moves<'_> {
    fn next(&mut self, names: &KeyedNames) -> Option<KeyedNames> {
        let modules = modules_on(self.folders, names);
        let mut is_named = false;
        for &(folder, at) in modules.iter().rev() {
            let read = || {
                folder
                    .declarations
                    .blocks("moved")
                    .filter_map(|it| address_in(it, "from").zip(address_in(it, "to")))
                    .collect()
            };
            let (outer, own) = names.split_at(at);
            for (from, to) in
                self.of_folders.entry(std::ptr::from_ref(folder).addr()).or_insert_with(read)
            {
                let is_keyed =
                    [&*from, &*to].iter().any(|it| it.last().is_some_and(|(_, key)| key.is_some()));
                is_named |= is_keyed
                    && [&*from, &*to]
                        .iter()
                        .any(|it| it.len() == own.len() && starts_with(own, it, false));
                if starts_with(own, from, is_keyed) {
                    let mut moved = [outer, to].concat();
                    if let (false, Some(last), Some((_, key))) =
                        (is_keyed, moved.last_mut(), own.get(from.len() - 1))
                    {
                        last.1.clone_from(key);
                    }
                    return Some([&moved, own.get(from.len()..)?].concat());
                }
            }
        }
        let &(folder, at) = modules.last().filter(|_| !is_named)?;
        let item = folder
            .declarations
            .item(&Vec::from_iter(names.iter().skip(at).map(|(name, _)| name.clone().into())))?;
        let has = |setting| item.settings.code(setting).is_some();
        let key = match names.last()? {
            (_, None) if has("count") => Some(InstanceKey::Index(0)),
            (_, Some(InstanceKey::Index(0))) if !has("count") && !has("for_each") => None,
            _ => return None,
        };
        let mut moved = names.clone();
        moved.last_mut()?.1 = key;
        Some(moved)
    }
}
