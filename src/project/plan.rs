//! From a project and earlier data to a plan.

use super::builder::ProjectBuilder;
use crate::document::Document;
use crate::error::{Error, ErrorKind, Hint, Result};
use crate::plan::{Plan, Planner, selects};
use crate::value::{Path, PathStep};

impl ProjectBuilder {
    /// What would change from the `earlier` data to the rendered project. With none, every key is new.
    ///
    /// The sets of `planner` apply to the values too. A module with no layers is compared with its
    /// state, if it has one or `earlier` is one.
    pub fn plan(&self, planner: &Planner, earlier: Option<&Document>) -> Result<Plan> {
        let secrets = Vec::from_iter(self.options.secrets().cloned());
        let planner = &secrets.iter().cloned().fold(planner.clone(), Planner::sensitive);
        // The sets of the files are the planner's, which leaves the marks on their members.
        let (of_module, own): (Vec<&Path>, Vec<&Path>) =
            planner.sets().partition(|set| self.has_module() && is_input(set));
        let mut builder = self.clone();
        builder.options =
            of_module.iter().fold(builder.options, |options, set| options.set((*set).clone()));
        #[cfg(feature = "terraform")]
        if self.has_module()
            && self.layers.is_empty()
            && earlier.map_or(self.state.is_some(), crate::terraform::Module::is_state)
        {
            builder.state = earlier.cloned().map(Into::into).or(builder.state);
            return builder.plan_against_state(planner);
        }
        let is_in = |side: Option<&Document>, pattern: &Path| {
            side.is_some_and(|side| selects(pattern, &side.to_value()))
        };
        builder
            .optional_marks
            .extend(secrets.iter().chain(of_module).filter(|path| is_in(earlier, path)).cloned());
        let mut project = builder.open()?;
        project.prepare_for(planner)?;
        let mut outside_scope = Vec::new();
        for pattern in own {
            outside_scope.extend((!project.scope.mark_set(pattern)?).then_some(pattern));
        }
        let results = project.interpolate()?;
        let [done] = results.as_slice() else {
            return Err(ErrorKind::Usage(
                "a plan compares one document, but the file holds several".into(),
            )
            .into());
        };
        if let Some(set) =
            outside_scope.iter().find(|set| !is_in(Some(done.tree()), set) && !is_in(earlier, set))
        {
            let message = format!("the set `{set}` matches nothing in the scope or the files");
            return Err(Error::new(ErrorKind::Usage(message.into())).with_hint(Hint::CheckSetPath));
        }
        let mut plan = planner.plan(earlier, done.tree())?;
        plan.warnings = done.warnings().to_vec();
        Ok(plan)
    }

    #[cfg(feature = "terraform")]
    fn plan_against_state(&self, planner: &Planner) -> Result<Plan> {
        let project = self.open()?;
        let module = project.module().ok_or_else(|| Error::internal("a state has no module"))?;
        let comparison = module.compare_with_state(project.scope())?;
        let mut plan = planner.plan(Some(&comparison.before), &comparison.after)?;
        // A state holds passwords that nothing marks.
        (plan.warnings, plan.contains_sensitive) = (comparison.warnings, true);
        Ok(plan)
    }

    fn has_module(&self) -> bool {
        #[cfg(feature = "terraform")]
        return self.module.is_some();
        #[cfg(not(feature = "terraform"))]
        false
    }
}

/// Whether the path names what the rest of a module is computed from.
fn is_input(path: &Path) -> bool {
    matches!(path.first(), Some(PathStep::Key(root)) if *root == "var" || *root == "local")
}
