//! Checking a project without values.

use super::builder::ProjectBuilder;
use crate::check::{Found, in_order};
use crate::error::{Diagnostic, ErrorKind, Result};

impl ProjectBuilder {
    /// Finds the mistakes in every branch of the layers and the module, with no values needed.
    ///
    /// What is not given is unknown: variables, the environment, sources and impure calls. Apart
    /// from bad syntax, names and numbers of arguments, what can succeed for some input is at most a
    /// warning. The diagnostics are sorted by file and position, and a module's files are named from
    /// its folder. Only options that cannot work are an error.
    ///
    /// ```
    /// use hil_eval::{Input, Options, Project, Scope};
    ///
    /// let text = r#"{"port": 80, "next": "${var.is_prod ? prot : 0}"}"#;
    /// let found = Project::builder(Scope::new(), Options::new()).layer(Input::text("app.json", text)).check()?;
    /// assert_eq!(found[0].to_string(), "app.json:1:39: next: `prot` is not defined");
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn check(&self) -> Result<Vec<Diagnostic>> {
        if !self.env_prefixes.is_empty() {
            return Err(ErrorKind::Usage(
                "a check reads no environment, so it takes no prefix for one".into(),
            )
            .into());
        }
        let mut builder = Self { keeps_going: true, ..self.clone() };
        builder.scope.prepare_for_check();
        #[cfg(feature = "terraform")]
        {
            builder.is_for_listing = true;
        }
        let mut found = Found::default();
        match builder.check_into(&mut found) {
            Err(error) if matches!(error.kind(), ErrorKind::Usage(_)) => return Err(error),
            Err(error) => {
                found.add_mistake(&error);
                builder.check_layers_apart(&mut found);
            }
            Ok(()) => {}
        }
        let found = found.into_diagnostics().into_iter();
        #[cfg(feature = "terraform")]
        let found = found.map(|it| self.named_from_module(it));
        Ok(in_order(found.collect()))
    }

    #[cfg(feature = "terraform")]
    fn named_from_module(&self, diagnostic: Diagnostic) -> Diagnostic {
        let is_of_module = |file: &str| {
            crate::terraform::FileKind::of(file.as_ref()).is_some()
                && !self.layers.iter().chain(&self.var_files).any(|given| given.name() == file)
        };
        match &self.module {
            Some(folder)
                if !self.is_one_of_many
                    && diagnostic.location().is_some_and(|it| is_of_module(it.file())) =>
            {
                diagnostic.relative_to(folder)
            }
            _ => diagnostic,
        }
    }

    fn check_into(&self, found: &mut Found) -> Result<()> {
        let project = self.open()?;
        project.check_marks()?;
        found.mistakes.extend_from_slice(&project.warnings);
        #[cfg(feature = "terraform")]
        if let Some(module) = &project.module {
            let uses = project.configs.iter().flat_map(|config| config.variables());
            module.check(
                &project.scope,
                uses.filter_map(|it| it.full_key().parse().ok()).collect(),
                found,
            )?;
        }
        project.configs.iter().try_for_each(|config| config.check(&project.scope, found))
    }

    /// Where the layers cannot be merged, each still shows the mistakes that no other could mend.
    fn check_layers_apart(&self, found: &mut Found) {
        for layer in self.layers.iter().filter(|it| self.layers.len() > 1 && it.can_be_read_again())
        {
            let alone = Self {
                scope: self.scope.clone(),
                options: self.options.clone(),
                layers: vec![layer.clone()],
                keeps_going: true,
                ..Self::default()
            };
            let mut own = Found::default();
            _ = alone.open().and_then(|project| {
                project.configs.iter().try_for_each(|config| config.check(&project.scope, &mut own))
            });
            let stands_alone = |it: &Diagnostic| {
                matches!(
                    it.kind,
                    ErrorKind::Syntax(_) | ErrorKind::UnknownFunction(_) | ErrorKind::Call { .. }
                )
            };
            found.mistakes.extend(own.mistakes.into_iter().filter(stands_alone));
        }
    }
}
