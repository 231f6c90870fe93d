//! Explaining a key or an expression, across the configs and the module of a project.

use std::slice;

use super::open::Project;
use crate::config::RawConfig;
use crate::error::{Error, Result};
use crate::expression::Expression;
use crate::staged::{self, Explanation};
use crate::value::{Path, PathStep, Value};

impl Project {
    /// Where the key `text` gets its value, or why it is not known yet, in each config that has
    /// it. Any other text is [explained as an expression](Project::explain_expression).
    pub fn explain(&self, text: &str) -> Result<Vec<Explanation>> {
        if let Some(key) = text.parse().ok().filter(|key: &Path| !key.contains(&PathStep::Wildcard))
        {
            let mut having = self.configs.iter().filter(|config| has_key(config, &key)).peekable();
            if having.peek().is_some() {
                return Error::gather(having.map(|config| self.explain_key(config, &key)));
            }
            // A map may inherit the key, or spell it with dots.
            let configs = self.configs.iter().filter(|_| self.scope.get(&key).is_none());
            let found =
                Vec::from_iter(configs.filter_map(|config| self.explain_key(config, &key).ok()));
            if !found.is_empty() {
                return Ok(found);
            }
        }
        Ok(vec![self.explain_expression(text)?])
    }

    /// Why an expression or a template is not known yet. As in any expression, the scope comes first.
    pub fn explain_expression(&self, text: &str) -> Result<Explanation> {
        let expression = Expression::parse_either(text, &self.options)?;
        self.explain_value(&self.configs, &expression, &self.evaluate(&expression)?)
    }

    fn explain_key(&self, config: &RawConfig, key: &Path) -> Result<Explanation> {
        let mut explanation = staged::explain(config, key, &self.scope, &self.options)?;
        // The chain goes on inside the module.
        if self.scope.lazy.module.is_some()
            && !explanation.known
            && let Ok(reference) = Expression::parse(&key.to_string())
            && let Ok(value) = config.evaluate(&reference, &self.scope)
        {
            explanation.chain =
                self.explain_value(slice::from_ref(config), &reference, &value)?.chain;
        }
        Ok(explanation)
    }

    /// The chain follows the references of `configs` and of the module.
    fn explain_value(
        &self,
        configs: &[RawConfig],
        expression: &Expression,
        value: &Value,
    ) -> Result<Explanation> {
        let mut variables = Vec::new();
        if !value.is_wholly_known() {
            variables.extend(configs.iter().flat_map(RawConfig::variables));
            #[cfg(feature = "terraform")]
            variables.extend(self.module.iter().flat_map(|module| module.variables()));
        }
        staged::explain_value(expression, value, &self.scope, &variables)
    }
}

/// Whether `key` is written in `config`, or lies inside the value of a template.
fn has_key(config: &RawConfig, key: &Path) -> bool {
    config.document().get(key).is_some()
        || config
            .interpolations()
            .any(|template| !template.key.is_empty() && key.starts_with(template.key))
}
