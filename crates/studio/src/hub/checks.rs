//! What is checked before anything is made public.

use protocol::Timestamp;
use registry::{Listed, MAX_MANIFEST_BYTES, Publication, RecordKind, RegistryClient, RegistryError};
use serde::Serialize;
use transport::{AgentClient, CallFailure, Endpoint};
use ts_rs::TS;

use super::PublishRequest;
use crate::conformance::{ConformanceRequest, Status, Tier};
use crate::leaks::Leak;
use crate::{Result, Studio};

#[derive(Clone, Debug, Serialize, TS)]
pub struct PublishCheck {
    pub title: &'static str,
    pub status: PublishCheckStatus,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum PublishCheckStatus {
    Passed,
    Warning,
    /// Nothing is published.
    Failed,
    Skipped,
}

use PublishCheckStatus::*;

type Finding = (PublishCheckStatus, String);

impl PublishCheck {
    fn new(title: &'static str, (status, detail): Finding) -> Self {
        Self { title, status, detail }
    }

    /// From how many of the agent's cases last passed and failed, and when. It never stops a publication.
    pub fn of_tests(latest: Option<(u32, u32, Timestamp)>) -> Self {
        let finding = latest.map_or((Skipped, "none have been run".to_owned()), |(passed, failed, at)| {
            let age = humantime::format_duration(std::time::Duration::from_secs(crate::now().since(at).as_secs()));
            let age = age.to_string().split(' ').next().unwrap_or_default().to_owned();
            (if failed == 0 { Passed } else { Warning }, format!("{passed} passed and {failed} failed, {age} ago"))
        });
        Self::new("Tests", finding)
    }
}

impl Studio {
    /// An agent's file with an error never gets this far.
    pub(super) fn check_manifest(&self, request: &PublishRequest, publication: &Publication) -> Result<PublishCheck> {
        let (size, mut warnings) = (publication.text().len(), Vec::new());
        if request.kind == RecordKind::Agent && self.project.has_agent(&request.name) {
            let problems = self.check_agent(&self.agent_source(&request.name)?.text).problems;
            warnings.extend(problems.iter().map(ToString::to_string));
        }
        if publication.manifest()["description"].as_str().is_none_or(|text| text.trim().is_empty()) {
            warnings.push("it has no description, so few searches will find it".to_owned());
        }
        let finding = if size > MAX_MANIFEST_BYTES {
            (
                Failed,
                format!("it is {} KiB, and registries take {} KiB", size.div_ceil(1024), MAX_MANIFEST_BYTES / 1024),
            )
        } else if warnings.is_empty() {
            (Passed, format!("valid, {size} bytes"))
        } else {
            (Warning, warnings.join("; "))
        };
        Ok(PublishCheck::new("Manifest", finding))
    }

    /// It never stops a publication.
    pub(super) async fn conformance_of(&self, request: &PublishRequest) -> PublishCheck {
        let asked = ConformanceRequest { target: request.endpoint.clone().unwrap_or_default(), ..Default::default() };
        let stop = self.hub.publishing.lock().clone();
        let checking = request.check_conformance.then(|| Box::pin(self.check_conformance(asked, &stop, |_| {})));
        let finding = match futures::future::OptionFuture::from(checking).await {
            None => (Skipped, "not asked for; it sends the agent real messages".to_owned()),
            Some(Err(error)) => (Warning, error.message),
            Some(Ok(report)) if !report.admitted => {
                (Warning, "it accepted no request, so nothing was shown".to_owned())
            }
            Some(Ok(report)) => {
                let failed = report.checks.iter().filter(|check| check.status == Status::Fail).count();
                let tier = format!("{:?}", report.tier).to_lowercase();
                let status = if failed == 0 && report.tier > Tier::None { Passed } else { Warning };
                (status, format!("tier {tier}; {failed} of {} checks failed", report.checks.len()))
            }
        };
        PublishCheck::new("Conformance", finding)
    }
}

pub(super) fn check_secrets(leaks: &[Leak]) -> PublishCheck {
    let found = leaks.iter().map(|leak| format!("{} holds {}", leak.field[1..].replace('/', "."), leak.what));
    let found = found.collect::<Vec<_>>().join("; ");
    let finding = if leaks.is_empty() {
        (Passed, "none found".to_owned())
    } else if leaks.iter().any(|leak| leak.is_certain) {
        (Failed, format!("{found}; take the secret out"))
    } else {
        (Warning, found)
    };
    PublishCheck::new("Secrets", finding)
}

pub(super) async fn check_endpoint(
    request: &PublishRequest,
    publication: &Publication,
    registry: &RegistryClient,
) -> PublishCheck {
    let finding = match publication.endpoint().map(|url| (url, registry.check_reach(url))) {
        None => (Skipped, "it has none".to_owned()),
        Some((_, Err(error))) => (Failed, error.to_string()),
        Some(_) if request.skip_endpoint_check => (Skipped, "not called, as you asked".to_owned()),
        Some((url, Ok(()))) => answer_of(url, publication).await,
    };
    PublishCheck::new("Endpoint", finding)
}

/// Reads the well-known document, which runs nothing and sends no credential.
async fn answer_of(url: &Endpoint, publication: &Publication) -> Finding {
    let card = match AgentClient::new(url.clone()).card().await {
        Ok(card) => card,
        Err(error) => {
            return match error.cause {
                CallFailure::Net(_) => (Failed, format!("{error}. Serve it first, or skip the endpoint check")),
                _ if publication.kind() != RecordKind::Agent => (Passed, "its host answers".to_owned()),
                _ => (Warning, format!("it answers, but does not say which agent it is ({error})")),
            };
        }
    };
    let stated_auth = publication.manifest()["auth"]["type"].as_str();
    match (card.did, card.auth.as_deref().zip(stated_auth)) {
        _ if publication.kind() != RecordKind::Agent => (Passed, "its host answers".to_owned()),
        (Some(did), _) if did != *publication.did() => {
            (Failed, format!("the agent there says that it is {}, so callers would refuse it", did.short()))
        }
        (_, Some((served, stated))) if served != stated => {
            (Warning, format!("it is served with {served} authentication, but the manifest says {stated}"))
        }
        (None, _) => (Warning, "it answers, but states no DID".to_owned()),
        (Some(_), _) => (Passed, "it answers as this agent".to_owned()),
    }
}

/// Asked before pinning, so that nothing is made public for a registry that will not take it.
pub(super) async fn check_registry(
    publication: &Publication,
    registry: &RegistryClient,
) -> (PublishCheck, Option<Listed>) {
    let (owner, listed) = tokio::join!(registry.ping(), registry.listed(publication.kind(), publication.did()));
    let is_agent = publication.kind() == RecordKind::Agent;
    let finding = match (&listed, owner) {
        (Err(error), _) => (Failed, error.to_string()),
        (_, Err(RegistryError::Refused { status: 404, .. })) => (Warning, "it cannot test the API key".to_owned()),
        (_, Err(error)) => (Failed, error.to_string()),
        (Ok(Some(listed)), _) if is_agent && publication.moves(listed) => (
            Warning,
            "the endpoint has changed, so it is registered anew and the registry's score starts again".to_owned(),
        ),
        (Ok(_), Ok(owner)) => (Passed, format!("it accepts the API key, which publishes as {owner}")),
    };
    (PublishCheck::new("Registry", finding), listed.ok().flatten())
}
