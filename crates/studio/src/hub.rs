//! Publishing and finding agents, at the built-in hub or any Aroha registry.

use protocol::{Did, DidKind};
use registry::{AgentListingPage, LocalHub, Publication, PublishedAgent, RegistryClient, RegistryError, ResolvedAgent};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use transport::Endpoint;
use ts_rs::TS;

use crate::serving::{port_of, public_manifest};
use crate::settings::variable;
use crate::{Code, Error, Result, Studio, Topic};

const REGISTRY_SETTING: &str = "registry";
const PORT_SETTING: &str = "hub/port";
/// The DID that was published last.
pub(crate) const PUBLISHED_SETTING: &str = "hub/published";
const HUB_KEY_SECRET: &str = "hub/api-key";
const URL_VARIABLE: &str = "AROHA_REGISTRY_URL";
const GATEWAY_VARIABLE: &str = "AROHA_IPFS_GATEWAY";
const KEY_VARIABLE: &str = "AROHA_API_KEY";

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RegistryAddress {
    /// Absent for the built-in hub.
    pub url: Option<String>,
    /// The registry's own `/ipfs` unless set.
    pub gateway: Option<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RegistrySettings {
    #[serde(flatten)]
    pub address: RegistryAddress,
    pub has_key: bool,
    pub overridden_by: Vec<String>,
}

/// Has no `TS`: the key never goes to the window.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HubAccess {
    pub url: String,
    pub api_key: String,
    pub gateway: String,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HubSearch {
    pub registry_url: String,
    pub built_in: bool,
    #[serde(flatten)]
    pub page: AgentListingPage,
}

#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PublishRequest {
    pub agent: String,
    pub endpoint: String,
    pub include_prompt: bool,
}

/// Publishing is public and permanent, so this is shown first.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PublishPreview {
    pub did: Did,
    /// Absent for the built-in hub.
    pub registry_url: Option<String>,
    /// The exact bytes.
    pub text: String,
    pub cid: String,
}

impl From<RegistryError> for Error {
    fn from(error: RegistryError) -> Self {
        let code = if matches!(error, RegistryError::Net(_) | RegistryError::Unreadable(_)) {
            Code::Failed
        } else {
            Code::Refused
        };
        code.because(error)
    }
}

fn key_secret(registry: &Endpoint) -> String {
    format!("registry/{registry}")
}

fn endpoint(what: &str, text: &str) -> Result<Endpoint> {
    text.parse().map_err(|error| Error::bad_input(format!("{what} {text:?}: {error}")))
}

impl Studio {
    pub async fn registry_settings(&self) -> Result<RegistrySettings> {
        let address = self.registry_address().await?;
        let stored = match &address.url {
            Some(url) => self.custody_of(&key_secret(&endpoint("the registry", url)?)).await?,
            None => None,
        };
        let overridden_by =
            [URL_VARIABLE, GATEWAY_VARIABLE, KEY_VARIABLE].into_iter().filter(|name| variable(name).is_some());
        Ok(RegistrySettings {
            address,
            has_key: stored.is_some() || variable(KEY_VARIABLE).is_some(),
            overridden_by: overridden_by.map(str::to_owned).collect(),
        })
    }

    /// The key is kept for that registry alone. `None` keeps the stored one, and an empty one removes it.
    pub async fn save_registry(&self, address: RegistryAddress, api_key: Option<String>) -> Result<()> {
        self.require_person("changing the registry").await?;
        let read = |what, text: Option<String>| {
            text.filter(|text| !text.trim().is_empty()).map(|text| endpoint(what, &text)).transpose()
        };
        let (url, gateway) = (read("the registry", address.url)?, read("the gateway", address.gateway)?);
        if let Some(url) = &url {
            self.replace_secret(&key_secret(url), api_key).await?;
        }
        let text = |endpoint: Option<Endpoint>| endpoint.map(|endpoint| endpoint.to_string());
        self.set_setting(REGISTRY_SETTING, &RegistryAddress { url: text(url), gateway: text(gateway) }).await?;
        self.notices.changed(Topic::Hub);
        Ok(())
    }

    pub async fn search_hub(&self, text: &str, page: usize) -> Result<HubSearch> {
        let client = self.registry().await?;
        let page = client.search(text, page).await?;
        Ok(HubSearch {
            registry_url: client.registry().to_string(),
            built_in: self.registry_address().await?.url.is_none(),
            page,
        })
    }

    pub async fn resolve_agent(&self, did: &str) -> Result<ResolvedAgent> {
        Ok(self.registry().await?.resolve(&did.parse().map_err(Error::bad_input)?).await?)
    }

    pub async fn preview_publication(&self, request: &PublishRequest) -> Result<PublishPreview> {
        let (did, publication) = self.publication(request).await?;
        let (text, registry_url) = (publication.text().to_owned(), self.registry_address().await?.url);
        Ok(PublishPreview { did, registry_url, cid: registry::content_id::v0(text.as_bytes()).to_string(), text })
    }

    /// `cid` is that of the preview that the user saw; if the file has changed since, nothing is published.
    pub async fn publish(&self, request: &PublishRequest, cid: &str) -> Result<PublishedAgent> {
        let (did, publication) = self.publication(request).await?;
        if registry::content_id::v0(publication.text().as_bytes()).to_string() != cid {
            return Err(Code::Conflict.because("the agent has changed since its preview; look at it again"));
        }
        let (signer, client) = (self.signer(&did).await?, self.registry_as_owner().await?);
        if did.kind() == DidKind::Rotatable {
            self.post_key_log(&client, &did).await?;
        }
        let published = client.publish(&publication, &signer.key).await?;
        self.set_setting(PUBLISHED_SETTING, &did).await?;
        self.notices.changed(Topic::Hub);
        Ok(published)
    }

    /// To the built-in hub, whatever registry the environment names: a demonstration must not publish to the world.
    pub(crate) async fn publish_locally(&self, request: &PublishRequest) -> Result<PublishedAgent> {
        let (did, publication) = self.publication(request).await?;
        let client = self.local_hub(None, Some(self.hub_key().await?)).await?;
        Ok(client.publish(&publication, &self.signer(&did).await?.key).await?)
    }

    pub async fn withdraw(&self, did: &str) -> Result<()> {
        self.registry_as_owner().await?.withdraw(&did.parse().map_err(Error::bad_input)?).await?;
        self.notices.changed(Topic::Hub);
        Ok(())
    }

    /// Serves the built-in hub for others to use.
    pub async fn serve_hub(&self, port: Option<u16>) -> Result<HubAccess> {
        let api_key = self.hub_key().await?;
        let client = self.local_hub(port, Some(api_key.clone())).await?;
        Ok(HubAccess {
            url: client.registry().to_string(),
            gateway: client.gateway().to_string(),
            api_key: api_key.expose_secret().to_owned(),
        })
    }

    pub(crate) async fn locate(&self, did: &Did) -> Result<Endpoint> {
        Ok(self.registry().await?.endpoint_of(did).await?)
    }

    /// For reading. The key goes along only if it comes from the environment, so that a search never waits on a vault.
    pub(crate) async fn registry(&self) -> Result<RegistryClient> {
        match self.remote_registry().await? {
            Some(client) => {
                Ok(variable(KEY_VARIABLE).into_iter().fold(client, |client, key| client.with_api_key(key.into())))
            }
            None => self.local_hub(None, None).await,
        }
    }

    pub(crate) async fn registry_as_owner(&self) -> Result<RegistryClient> {
        let Some(client) = self.remote_registry().await? else {
            return self.local_hub(None, Some(self.hub_key().await?)).await;
        };
        let api_key = self.secret_or_variable(&key_secret(client.registry()), Some(KEY_VARIABLE)).await?;
        Ok(api_key.into_iter().fold(client, RegistryClient::with_api_key))
    }

    async fn publication(&self, request: &PublishRequest) -> Result<(Did, Publication)> {
        let (agent, url) = (self.project.find_agent(&request.agent)?, endpoint("the endpoint", &request.endpoint)?);
        let stated = agent.manifest.did.as_ref();
        let did = match stated {
            None => self.did_of(&agent).await?,
            Some(did) if self.directory().await?.by_did(did).is_some_and(|entry| entry.own && !entry.human) => {
                did.clone()
            }
            Some(did) => {
                return Err(Error::refused(format!(
                    "the key of {did} is not on this machine, and a stand-in never publishes; import the key, or remove the did from the file"
                )));
            }
        };
        Ok((did.clone(), Publication::new(did, url, public_manifest(&agent.manifest, request.include_prompt))))
    }

    async fn registry_address(&self) -> Result<RegistryAddress> {
        let saved: RegistryAddress = self.setting(REGISTRY_SETTING).await?.unwrap_or_default();
        // A gateway that was saved for one registry does not go with another.
        let address = variable(URL_VARIABLE).map_or(saved, |url| RegistryAddress { url: Some(url), gateway: None });
        Ok(RegistryAddress { gateway: variable(GATEWAY_VARIABLE).or(address.gateway), ..address })
    }

    async fn remote_registry(&self) -> Result<Option<RegistryClient>> {
        let RegistryAddress { url: Some(url), gateway } = self.registry_address().await? else { return Ok(None) };
        let registry = endpoint("the registry", &url)?;
        let gateway = endpoint("the gateway", &gateway.unwrap_or_else(|| registry.join("/ipfs")))?;
        Ok(Some(RegistryClient::new(registry, gateway)))
    }

    async fn hub_key(&self) -> Result<SecretString> {
        if let Some(key) = self.secret_or_variable(HUB_KEY_SECRET, Some(KEY_VARIABLE)).await? {
            return Ok(key);
        }
        let key = registry::generate_api_key();
        self.set_secret(HUB_KEY_SECRET, key.clone()).await?;
        Ok(key)
    }

    /// Starts the hub if needed, on the port that it had last time if that is free. Reading needs no key, and so no
    /// keychain; the hub gets the real one when someone first writes.
    async fn local_hub(&self, port: Option<u16>, api_key: Option<SecretString>) -> Result<RegistryClient> {
        let mut running = self.servers.hub.lock().await;
        let hub = match &mut *running {
            Some(hub) => hub,
            None => {
                let preferred = self.setting(PORT_SETTING).await?.unwrap_or(0);
                let start = |port| LocalHub::start(self.store.clone(), port, registry::generate_api_key());
                let hub = match start(port.unwrap_or(preferred)).await {
                    Err(_) if port.is_none() => start(0).await,
                    started => started,
                };
                let hub = hub.map_err(Error::failed)?;
                if preferred == 0 {
                    self.set_setting(PORT_SETTING, &port_of(hub.url())).await?;
                }
                running.insert(hub)
            }
        };
        if let Some(api_key) = api_key {
            hub.set_api_key(api_key);
        }
        Ok(hub.client().clone())
    }
}
