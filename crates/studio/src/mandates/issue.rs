//! Granting and delegating, on a person's word.

use std::collections::BTreeSet;

use authority::Origin;
use protocol::Timestamp;
use protocol::mandate::{FieldProblem, Form, Grant, Terms, VerifiedChain};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::sentence::sentence;
use crate::project::suggestion;
use crate::{Code, DECIMAL_MARK, Error, Result, Studio, Topic, now};

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct MandateDraft {
    /// The mandate to delegate from. Without one, this is a root.
    pub parent: Option<String>,
    /// Who signs a root; the user unless set. A child is always signed by its parent's holder.
    pub from: Option<String>,
    /// An identity's name, a project agent's name or a DID.
    pub to: String,
    pub terms: Terms,
    /// A child keeps the form of its chain.
    pub jwt: Option<bool>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "IssuedMandate")]
pub struct Issued {
    pub id: String,
    pub chain: String,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct DraftPreview {
    pub problems: Vec<FieldProblem>,
    /// What would be signed, if there is no problem.
    pub sentence: Option<String>,
}

/// Something that a mandate for one agent could allow.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Grantable {
    pub id: String,
    pub kind: GrantableKind,
    /// For a capability, the tools and agents that it brings with it.
    pub covers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum GrantableKind {
    Capability,
    Agent,
    Tool,
}

impl Studio {
    pub async fn issue_mandate(&self, draft: MandateDraft) -> Result<Issued> {
        self.require_person("issuing a mandate").await?;
        let parent = self.parent_of(&draft).await?;
        // Read once, so that the lifetime is exactly what was asked for, however long the key takes to fetch.
        let asked_at = now();
        let grant = draft.grant(parent.as_ref(), asked_at).map_err(|problems| {
            let code = if problems.iter().all(|problem| problem.widens) { Code::Refused } else { Code::BadInput };
            code.because(problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))
        })?;
        let grantee = self.who(&draft.to).await?;
        let chain = match &parent {
            Some(parent) => {
                if draft.jwt == Some(true) && parent.links()[0].form != Form::Jwt {
                    return Err(Error::refused("a chain cannot mix forms, and this one is not made of JWTs"));
                }
                let holder = &parent.leaf().grantee;
                if draft.from.is_some() && self.who_or_person(draft.from.as_deref()).await? != *holder {
                    let name = self.directory().await?.party(holder).name;
                    return Err(Error::refused(format!("only its holder, {name}, can pass this mandate on")));
                }
                self.signer(holder).await?.delegate(parent, grantee, grant, asked_at)
            }
            None => {
                let form = if draft.jwt == Some(true) { Form::Jwt } else { Form::V2 };
                self.signer(&self.who_or_person(draft.from.as_deref()).await?)
                    .await?
                    .issue(grantee, grant, form, asked_at)
            }
        };
        let chain = chain.map_err(Error::refused)?;
        self.authority.record(&chain, Origin::Granted, now()).await?;
        self.notices.changed(Topic::Mandates);
        Ok(Issued { id: chain.leaf().id.clone(), chain: chain.text() })
    }

    /// Checks a form as it is filled in. Signs nothing, and makes no identity.
    pub async fn preview_mandate(&self, draft: MandateDraft) -> Result<DraftPreview> {
        let (parent, directory, to) = (self.parent_of(&draft).await?, self.directory().await?, draft.to.trim());
        let grantee = match to.parse() {
            _ if self.project.has_agent(to) || directory.by_name(to).is_some() => Ok(to.to_owned()),
            Ok(did) => Ok(directory.party(&did).name),
            Err(_) if to.is_empty() => Err("choose who gets this mandate".to_owned()),
            Err(error) if to.starts_with("did:") => Err(error.to_string()),
            Err(_) => Err(format!(
                "{to:?} is not a DID, an identity or an agent{}",
                suggestion(to, self.project.agent_names().iter().map(String::as_str))
            )),
        };
        let grantor = match (&parent, &draft.from) {
            (Some(parent), _) => directory.party(&parent.leaf().grantee).name,
            (None, Some(from)) => from.parse().map_or_else(|_| from.clone(), |did| directory.party(&did).name),
            (None, None) => directory
                .person()
                .map_or_else(|| crate::identity::DEFAULT_PERSON.to_owned(), |person| directory.party(&person.did).name),
        };
        Ok(match (grantee, draft.grant(parent.as_ref(), now())) {
            (Ok(grantee), Ok(grant)) => DraftPreview {
                problems: Vec::new(),
                sentence: Some(sentence(&grantor, &grantee, &grant.limits, grant.expires_at, now())),
            },
            (grantee, grant) => {
                let about_grantee = grantee.err().map(|message| FieldProblem::unreadable("to", message));
                DraftPreview {
                    problems: about_grantee.into_iter().chain(grant.err().into_iter().flatten()).collect(),
                    sentence: None,
                }
            }
        })
    }

    /// What `agent` and those it can call could be allowed today. A server that is down or untrusted lists only the
    /// tools that the project's files name.
    pub async fn grantable_actions(&self, agent: &str) -> Result<Vec<Grantable>> {
        let Ok(agent) = self.project.find_agent(agent) else { return Ok(Vec::new()) };
        let (team, rules) = (self.project.team_of(&agent), self.project.tool_rules());
        let provided = || team.iter().flat_map(|member| &member.settings.provides);
        let mut ids: BTreeSet<String> = provided().flat_map(|(_, used)| used).cloned().collect();
        for member in &team {
            ids.extend(member.sub_agents().map(|callee| format!("agent:{callee}")));
            ids.extend(rules.good.keys().filter(|id| member.declares(id)).cloned());
            ids.extend(self.toolbox(member).await.tools.into_iter().map(|tool| tool.id));
        }
        let capabilities: BTreeSet<&String> = provided().map(|(capability, _)| capability).collect();
        let capabilities = capabilities.into_iter().map(|id| Grantable {
            id: id.clone(),
            kind: GrantableKind::Capability,
            covers: provided()
                .filter(|(capability, _)| *capability == id)
                .flat_map(|(_, used)| used)
                .cloned()
                .collect(),
        });
        let single = |id: String| Grantable {
            kind: if id.starts_with("agent:") { GrantableKind::Agent } else { GrantableKind::Tool },
            id,
            covers: Vec::new(),
        };
        Ok(capabilities.chain(ids.into_iter().map(single)).collect())
    }

    /// A parent need only be valid: passing on a stranger's chain grants nothing here, and may where it is trusted.
    async fn parent_of(&self, draft: &MandateDraft) -> Result<Option<VerifiedChain>> {
        let Some(reference) = &draft.parent else { return Ok(None) };
        let chain = self.chain(reference).await?;
        let facts = self.facts(&chain).await?;
        Ok(Some(self.verifier.verify(chain, &facts, now())?))
    }
}

impl MandateDraft {
    fn grant(&self, parent: Option<&VerifiedChain>, at: Timestamp) -> std::result::Result<Grant, Vec<FieldProblem>> {
        self.terms.resolve(parent.map(|parent| parent.leaf()), *DECIMAL_MARK, at)
    }
}
