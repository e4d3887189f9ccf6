//! `mandates/*.yaml`: unsigned terms that people issue again and again.

use std::collections::BTreeMap;

use orchestration::yaml;
use protocol::mandate::Terms;
use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::project::files;
use crate::{Error, Result, Studio, Topic};

const MOST_NODES: usize = 100_000;

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields, rename = "TemplateContents")]
pub struct TemplateFile {
    /// Who it is usually granted to.
    pub to: Option<String>,
    pub terms: Terms,
}

/// Which of a template's terms have a value.
#[derive(Deserialize)]
struct Written {
    terms: BTreeMap<String, Option<IgnoredAny>>,
}

/// A broken file is listed with its `error` and no contents.
#[derive(Clone, Debug, Serialize, TS)]
pub struct MandateTemplate {
    pub name: String,
    pub contents: Option<TemplateFile>,
    pub error: Option<String>,
}

impl Studio {
    pub fn mandate_templates(&self) -> Vec<MandateTemplate> {
        let read = |name: String| {
            let contents = self.mandate_template(&name);
            MandateTemplate { name, error: contents.as_ref().err().map(ToString::to_string), contents: contents.ok() }
        };
        self.project.names_in("mandates", "yaml").into_iter().map(read).collect()
    }

    pub fn mandate_template(&self, name: &str) -> Result<TemplateFile> {
        let text = files::read_required(&self.project.path_of("mandates", name, "yaml")?)?;
        let unreadable = |problem| Error::bad_input(format!("mandates/{name}.yaml, {problem}"));
        let template = yaml::parse(&text, MOST_NODES).map_err(unreadable)?;
        let written: Written = yaml::parse(&text, MOST_NODES).map_err(unreadable)?;
        match written.terms.iter().find(|(_, value)| value.is_none()) {
            Some((term, _)) => Err(Error::bad_input(format!("mandates/{name}.yaml, {term}: {}", yaml::BLANK))),
            None => Ok(template),
        }
    }

    /// Saves a mandate's limits and lifetime under a new name. Fixed dates are left out, since they would lapse.
    pub async fn save_mandate_template(&self, name: &str, reference: &str) -> Result<()> {
        let chain = self.chain(reference).await?;
        let grantee = self.directory().await?.party(&chain.leaf().grantee);
        let template = TemplateFile {
            to: Some(if self.project.has_agent(&grantee.name) { grantee.name } else { grantee.did.to_string() }),
            terms: Terms { valid_from: None, valid_until: None, expiry: None, ..chain.leaf().into() },
        };
        self.save_template(name, &template)
    }

    /// Never replaces a file.
    pub fn save_template(&self, name: &str, template: &TemplateFile) -> Result<()> {
        let yaml = serde_saphyr::to_string(template).map_err(Error::failed)?;
        let text = format!("# yaml-language-server: $schema=../.schemas/mandate.json\n{yaml}");
        files::save(&self.project.path_of("mandates", name.trim(), "yaml")?, &text, None)?;
        self.notices.changed(Topic::Project);
        Ok(())
    }
}
