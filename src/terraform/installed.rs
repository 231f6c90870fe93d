//! What `terraform init` leaves in `.terraform`: the installed modules, and the selected workspace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::declarations::Item;
use super::load::{Bounds, Folders, Target, joined, source_of};
use crate::document::Document;
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::eval::Scope;
use crate::formats::Reader;
use crate::limits::Limits;
use crate::options::Options;
use crate::state::Part;

const DEFAULT_REGISTRIES: [&str; 2] = ["registry.terraform.io/", "registry.opentofu.org/"];

pub(super) struct Installed {
    /// The source and the folder of each call, by its names from the root.
    entries: BTreeMap<String, (String, String)>,
    bounds: Bounds,
    pub workspace: Option<String>,
}

impl Installed {
    pub fn read(
        folders: &Folders,
        scope: &Scope,
        limits: &Limits,
        warnings: &mut Vec<Diagnostic>,
    ) -> Self {
        let given = scope.host().variable("TF_DATA_DIR").ok().flatten();
        let given = given.as_ref().and_then(|it| it.exposed().as_str()).filter(|it| !it.is_empty());
        let data = joined(folders.given_root(), given.unwrap_or(".terraform"));
        let own: Vec<PathBuf> =
            [Some(folders.root.path.clone()), given.and_then(|_| data.canonicalize().ok())]
                .into_iter()
                .flatten()
                .collect();
        let readable = scope.host().readable.clone();
        let bounds: Bounds = Arc::new(move |path| {
            own.iter().any(|own| path.starts_with(own))
                || readable.access(path, |_, _| Ok(())).is_ok()
        });
        let is_file =
            |file: &PathBuf| file.is_file() && file.canonicalize().is_ok_and(|real| bounds(&real));
        let workspace = Some(data.join("environment"))
            .filter(is_file)
            .and_then(|file| source_of(&file, &Options::new().limits(*limits)).ok());
        let workspace =
            workspace.map(|it| it.text.trim().to_owned()).filter(|name| !name.is_empty());
        let manifest = Some(data.join("modules").join("modules.json")).filter(is_file);
        let entries = manifest.map(|file| {
            entries_in(&file, limits)
                .map_err(|error| warnings.extend(error.without_excerpts().into_warnings()))
        });
        Self { entries: entries.and_then(Result::ok).unwrap_or_default(), bounds, workspace }
    }

    /// Adds the folder of each call whose `source` is written out.
    pub fn add_all(&self, folders: &mut Folders, warnings: &mut Vec<Diagnostic>) {
        // A call comes before those inside it.
        for key in self.entries.keys() {
            let (mut folder, mut start) = (Some(folders.root.clone()), 0);
            for name in key.split('.') {
                let end = start + name.len();
                let Some(outer) = folder.take() else { break };
                let Some(call) = outer.declarations.item(&["module".into(), name.into()]) else {
                    break;
                };
                if let (true, None, Some(source)) =
                    (end == key.len(), call.local_source(), call.settings.text("source"))
                {
                    self.add(folders, key, call, source, warnings);
                }
                let target = folders.target(call, || key.get(..end).unwrap_or_default().into());
                (folder, start) = (target.and_then(|it| folders.folder(&it).cloned()), end + 1);
            }
        }
    }

    /// Adds the folder that is installed for `call`, if there is one.
    pub fn add(
        &self,
        folders: &mut Folders,
        key: &str,
        call: &Item,
        source: &str,
        warnings: &mut Vec<Diagnostic>,
    ) {
        let Some((recorded, folder)) = self.entries.get(key) else { return };
        if canonical(recorded) != canonical(source) {
            // A source may hold a token.
            let stale = Error::new(ErrorKind::Module(
                "the module that is installed for this call has another `source`".into(),
            ));
            let stale = stale
                .with_help("run `terraform init` or `tofu init`")
                .located(Some(call.location.clone()));
            return warnings
                .extend(stale.under_key(&call.address).without_excerpts().into_warnings());
        }
        let number = folders.add(joined(folders.given_root(), folder), Some(self.bounds.clone()));
        folders.resolved.insert(
            key.into(),
            Target { number, is_installed: true, relative_path: folder.clone() },
        );
    }
}

fn entries_in(file: &Path, limits: &Limits) -> Result<BTreeMap<String, (String, String)>> {
    let manifest = Reader::new()
        .strict_json()
        .options(&Options::new().limits(*limits))
        .file(file)
        .and_then(Document::only)?;
    let mut entries = BTreeMap::new();
    Part::root(&manifest).required("Modules", |modules| {
        modules.for_each(|module| {
            let field = |name| module.required(name, Part::text).map(|text| text.to_string());
            entries.insert(field("Key")?, (field("Source")?, field("Dir")?));
            Ok(())
        })
    })?;
    Ok(entries)
}

/// A source without what init adds to it or changes in it: the default registry, and the long
/// forms of the shorthands for git, S3 and GCS.
fn canonical(source: &str) -> String {
    let (address, query) = source.split_once('?').unwrap_or((source, ""));
    let address = address.split_once("::").map_or(address, |(_, rest)| rest);
    let address = match (address.split_once("://"), address.strip_prefix("git@")) {
        (Some((_, rest)), _) => rest.into(),
        (_, Some(_)) => address.replacen(':', "/", 1),
        _ => address.to_owned(),
    };
    let address =
        DEFAULT_REGISTRIES.iter().find_map(|host| address.strip_prefix(host)).unwrap_or(&address);
    let parts = address
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .map(|part| part.trim_end_matches(".git"));
    let mut query = Vec::from_iter(query.split('&').map(|it| it.replace("%2F", "/")));
    query.sort_unstable();
    format!("{}?{}", Vec::from_iter(parts).join("/").to_lowercase(), query.join("&"))
}
