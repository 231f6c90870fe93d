//! Which items may read which, across the calls of modules too, as the code alone tells.

use std::cell::RefCell;

use super::content::ModuleExpr;
use super::declarations::{Item, ItemKind};
use super::load::{Folder, Folders, Target};

use crate::eval::{Budget, Cycles};
use crate::value::PathStep;

/// A module together with the calls that lead to it. All its instances share one.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct SiteId(usize);

/// An item, by its position among those of its module. For a call, it is only the `count` or
/// `for_each`, since an output need not depend on each argument.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Vertex(SiteId, usize);

#[derive(Clone, Copy)]
struct Site<'a> {
    folder: &'a Folder,
    call: Option<(SiteId, &'a Item)>,
    depth: usize,
}

pub(super) struct Graph<'a> {
    folders: &'a Folders,
    budget: &'a Budget<'a>,
    sites: RefCell<Vec<Site<'a>>>,
    called: RefCell<foldhash::HashMap<(SiteId, usize), SiteId>>,
    cycles: Cycles<Vertex>,
    /// It orders blocks for Terraform, but gives no value.
    pub counts_depends_on: bool,
}

impl<'a> Graph<'a> {
    pub fn new(folders: &'a Folders, budget: &'a Budget<'a>) -> Self {
        let sites = vec![Site { folder: &folders.root, call: None, depth: 0 }].into();
        Self {
            folders,
            budget,
            sites,
            called: RefCell::default(),
            cycles: Cycles::default(),
            counts_depends_on: false,
        }
    }

    fn site(&self, id: SiteId) -> Site<'a> {
        self.sites.borrow()[id.0]
    }

    /// The names of the calls from the root to `call`, which is in `site`: `net.split`.
    pub fn key(&self, site: SiteId, call: &Item) -> String {
        let outer =
            std::iter::successors(self.site(site).call, |(outer, _)| self.site(*outer).call);
        let mut names = Vec::from_iter(
            [call].into_iter().chain(outer.map(|(_, call)| call)).map(|it| it.name().to_string()),
        );
        names.reverse();
        names.join(".")
    }

    pub fn target(&self, site: SiteId, call: &Item) -> Option<Target> {
        self.folders.target(call, || self.key(site, call))
    }

    /// The site of `folder`, as `call` in `outer` makes it.
    pub fn called(&self, outer: SiteId, call: &'a Item, folder: &'a Folder) -> SiteId {
        let add = || {
            let site =
                Site { folder, call: Some((outer, call)), depth: self.site(outer).depth + 1 };
            let mut sites = self.sites.borrow_mut();
            sites.push(site);
            SiteId(sites.len() - 1)
        };
        *self
            .called
            .borrow_mut()
            .entry((outer, std::ptr::from_ref(call).addr()))
            .or_insert_with(add)
    }

    /// Whether what `path` names in `site` leads back to the item `reader`, which is in `from`.
    pub fn leads_back(
        &self,
        site: SiteId,
        path: &[PathStep],
        (from, reader): (SiteId, &Item),
    ) -> bool {
        let reader = self.site(from).folder.declarations.position_on(&reader.address);
        let mut read = Vec::new();
        self.add_named(site, path, &mut read);
        reader.is_some_and(|reader| {
            read.into_iter()
                .any(|it| self.cycles.join(Vertex(from, reader), it, |it| self.edges(it)))
        })
    }

    fn edges(&self, Vertex(id, position): Vertex) -> Vec<Vertex> {
        let (site, mut reads) = (self.site(id), Vec::new());
        // Modules that call each other can make any number of sites.
        let Some(item) =
            site.folder.declarations.items.get(position).filter(|_| !self.budget.is_spent())
        else {
            return reads;
        };
        let mut add = |site, code: &ModuleExpr| {
            code.paths().iter().for_each(|path| self.add_named(site, path, &mut reads))
        };
        match (item.kind, site.call) {
            (ItemKind::Variable, Some((outer, call))) => {
                call.content.code(&item.name()).into_iter().for_each(|code| add(outer, code))
            }
            (ItemKind::Variable, None) => {}
            (ItemKind::Call(_), _) => {
                let settings =
                    ["count", "for_each", "enabled"].map(|name| item.settings.code(name));
                settings.into_iter().flatten().for_each(|code| add(id, code))
            }
            _ => item.for_each_code(|code| add(id, code)),
        }
        item.meta
            .code("depends_on")
            .filter(|_| self.counts_depends_on)
            .into_iter()
            .for_each(|code| add(id, code));
        _ = self.budget.spend_steps(reads.len() as u64).and(self.budget.spend_members(1));
        reads
    }

    /// Adds the item that `path` starts with and, if it is a call, the outputs that it may read.
    fn add_named(&self, id: SiteId, path: &[PathStep], reads: &mut Vec<Vertex>) {
        let site = self.site(id);
        let Some(position) = site.folder.declarations.position_on(path) else { return };
        reads.push(Vertex(id, position));
        let call = &site.folder.declarations.items[position];
        let (Some(folder), Ok(())) = (
            self.target(id, call).and_then(|it| self.folders.folder(&it)),
            self.budget.limits.check_nesting(site.depth + 1),
        ) else {
            return;
        };
        let is_keyed = ["count", "for_each"].iter().any(|name| call.settings.code(name).is_some());
        let name = path.get(call.address.len() + usize::from(is_keyed));
        let start: Vec<PathStep> =
            [PathStep::from("output")].into_iter().chain(name.cloned()).collect();
        let (inner, declarations) = (self.called(id, call, folder), &folder.declarations);
        let outputs = declarations.items_under(&start).into_iter();
        reads.extend(
            outputs.filter_map(|it| Some(Vertex(inner, declarations.position_on(&it.address)?))),
        );
    }
}
