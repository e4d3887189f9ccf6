//! Which agent a request for a run means, and how to reach it.

use std::sync::Arc;

use protocol::Did;

use super::RunRequest;
use super::remote::{Callee, bearer_secret};
use crate::project::Agent;
use crate::{Error, Result, Studio};

pub(super) enum Target {
    Local(Arc<Agent>),
    Remote(Box<Callee>),
}

impl Studio {
    /// Keeps a token for the agent at `url`, to be sent there and nowhere else. An empty one removes it.
    pub async fn save_bearer(&self, url: &str, token: String) -> Result<()> {
        self.replace_secret(&bearer_secret(&url.parse().map_err(Error::bad_input)?), Some(token)).await
    }

    /// Whom a mandate for this run must be granted to. That is the user, if the agent does not say who it is.
    pub async fn grantee_for(&self, request: &RunRequest) -> Result<Did> {
        match self.target(request).await? {
            Target::Local(agent) => self.did_of(&agent).await,
            Target::Remote(callee) => self.who_or_person(callee.did.as_ref().map(Did::as_str)).await,
        }
    }

    pub(super) async fn target(&self, request: &RunRequest) -> Result<Target> {
        let reference = request.agent.trim();
        let is_url = reference.contains("://") || (reference.contains(':') && !reference.starts_with("did:"));
        let callee = match self.project.find_agent(reference) {
            Ok(agent) if agent.is_local() => {
                let changed =
                    request.overrides.as_ref().map(|overrides| agent.with_overrides(overrides)).transpose()?;
                return Ok(Target::Local(changed.map_or(agent, Arc::new)));
            }
            Ok(agent) => Callee::of_file(self, &agent).await?,
            Err(_) if is_url => Callee::at_url(self, reference, None).await?,
            Err(_) if reference.starts_with("did:") => {
                Callee::named_by(self, &reference.parse().map_err(Error::bad_input)?).await?
            }
            Err(error) => return Err(error),
        };
        let bearer = request
            .bearer
            .as_deref()
            .map(|token| token.trim().trim_start_matches("Bearer ").trim())
            .filter(|token| !token.is_empty());
        Ok(Target::Remote(Box::new(Callee {
            auth: request.auth.unwrap_or(callee.auth),
            bearer: bearer.map(Into::into),
            capability: request.capability.clone().filter(|name| !name.is_empty()).or(callee.capability),
            ..callee
        })))
    }
}
