//! Giving a project its values, and its module with all that goes with that.

use super::builder::{Given, ProjectBuilder};
use super::environment::EnvFiles;
use super::input::Input;
use super::open::Project;
use crate::error::{Error, Result};
#[cfg(feature = "terraform")]
use crate::eval::Scope;
#[cfg(feature = "terraform")]
use crate::terraform::Module;
use crate::value::Path;

impl ProjectBuilder {
    /// The project with its scope and its module, and no config yet.
    pub(super) fn with_values(&self, env_files: EnvFiles) -> Result<Project> {
        let mut scope = self.scope.clone();
        if !self.env_files.is_empty() {
            scope.host_mut().environment = env_files.under(scope.host().environment.or_empty());
        }
        let mut project = Project {
            #[cfg(feature = "terraform")]
            module: self.read_module(&scope)?,
            scope,
            warnings: env_files.warnings,
            options: self.options.clone(),
            configs: Vec::new(),
            positions: Vec::new(),

            unmatched: Vec::new(),
            keeps_going: self.keeps_going,
        };
        for input in &self.scope_files {
            let values = input.read_data(&self.options)?.view().to_value();
            project.scope.insert_all(values).map_err(|error| error.with_detail(input.name()))?;
        }
        for input in &self.var_files {
            match self.add_var_file(&mut project, input) {
                #[cfg(feature = "terraform")]
                Err(error)
                    if self.is_for_listing
                        && let Some(module) = &mut project.module =>
                {
                    module.lose_variables(error)
                }
                outcome => outcome?,
            }
        }
        for (name, given) in &self.vars {
            let path: Path = format!("var.{name}").parse()?;
            #[cfg(feature = "terraform")]
            if let Some(module) = &mut project.module
                && (module.has_variable(name)
                    || self.layers.is_empty() && !self.is_one_of_many && path.len() == 2)
            {
                match given {
                    Given::Text(text) => module.set_variable_text(name, text)?,
                    Given::Value(value) => module.set_variable(name, value)?,
                }
                continue;
            }
            match given {
                Given::Text(text) => project.scope.insert_at(&path, text)?,
                Given::Value(value) => project.scope.insert_at(&path, value)?,
            }
        }
        self.unknowns.iter().try_for_each(|path| project.scope.mark_unknown(path))?;
        #[cfg(feature = "terraform")]
        project.warnings.extend(project.module.iter().flat_map(Module::warnings).cloned());
        Ok(project)
    }

    /// The variables that a module declares go to it instead, where a later value replaces an earlier.
    fn add_var_file(&self, project: &mut Project, input: &Input) -> Result<()> {
        #[cfg(feature = "terraform")]
        let input = &project
            .module
            .iter()
            .fold(input.clone(), |input, _| input.or_format(crate::Format::Hcl));
        let document = input.read_data(&self.options)?;
        let values = document.view().to_value();
        let not_a_map =
            || Error::format("a variable file must be a map of names").with_detail(input.name());
        for (name, value) in values.as_mapping().ok_or_else(not_a_map)?.iter() {
            #[cfg(feature = "terraform")]
            if project
                .module
                .as_ref()
                .is_some_and(|module| self.layers.is_empty() || module.has_variable(name))
            {
                continue;
            }
            project.scope.insert(&format!("var.{name}"), value)?;
        }
        #[cfg(feature = "terraform")]
        project.module.iter_mut().try_for_each(|module| module.set_variables(&document))?;
        Ok(())
    }

    #[cfg(feature = "terraform")]
    fn read_module(&self, scope: &Scope) -> Result<Option<Module>> {
        let Some(folder) = &self.module else { return Ok(None) };
        let mut module = Module::open_in(folder, &self.options, scope, self.is_for_listing)?;
        // These are JSON under any name, such as `terraform.tfstate.backup`.
        let read = |input: &Input| input.clone().strict_json().read_data(&self.options);
        let mut outcomes =
            Vec::from_iter(self.state.iter().map(|state| module.set_state(&read(state)?)));
        outcomes
            .extend(self.schemas.iter().map(|schema| module.add_provider_schema(&read(schema)?)));
        outcomes.extend(self.mocks.iter().map(|file| module.add_mocks(file)));
        match Error::gather(outcomes) {
            Err(error) if self.is_for_listing => module.note(&error),
            outcome => _ = outcome?,
        }
        Ok(Some(module))
    }
}
