//! Searching a registry, and resolving what it lists.

use protocol::Did;
use registry::{AgentListingPage, Catalog, RecordKind, ResolvedAgent, ResourcePage, ResourceRecord};
use serde::Serialize;
use serde_json::Value;
use transport::Endpoint;
use transport::net::one_line;
use ts_rs::TS;

use super::Registry;
use crate::project::FileSource;
use crate::{Error, Result, Studio};

/// A stranger's name for their agent goes into a file, and from there to a model.
const LONGEST_TITLE: usize = 80;

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HubSearch {
    pub registry_url: String,
    pub gateway: String,
    pub built_in: bool,
    #[serde(flatten)]
    pub page: AgentListingPage,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct ResolvedResource {
    #[serde(flatten)]
    pub record: ResourceRecord,
    /// Checked against the record's CID and DID.
    pub manifest: Option<Value>,
}

impl Registry {
    pub async fn search(&self, text: &str, page: usize) -> Result<HubSearch> {
        let client = self.reader().await?;
        let (registry_url, gateway) = (client.registry().to_string(), client.gateway().to_string());
        let page = Catalog::new(client, self.studio.store.clone()).search(text, page).await?;
        Ok(HubSearch { registry_url, gateway, built_in: self.entry.url.is_none(), page })
    }

    pub async fn search_resources(&self, kind: RecordKind, text: &str, page: usize) -> Result<ResourcePage> {
        Ok(self.reader().await?.search_resources(kind, text, page).await?)
    }

    /// Asks afresh.
    pub async fn resolve_agent(&self, who: &str) -> Result<ResolvedAgent> {
        let did = self.studio.published_did(RecordKind::Agent, who).await?;
        // The registry may not have heard.
        self.studio.directory().await?.require_unrevoked(&did).map_err(Error::refused)?;
        Ok(self.reader().await?.resolve(&did).await?)
    }

    pub async fn resolve_resource(&self, kind: RecordKind, who: &str) -> Result<ResolvedResource> {
        let did = self.studio.published_did(kind, who).await?;
        let (record, manifest) = self.reader().await?.resolve_resource(kind, &did).await?;
        Ok(ResolvedResource { record, manifest })
    }

    /// Lets the project agent `parent` call this one, once its manifest has been checked.
    pub async fn add_as_sub_agent(&self, did: &str, parent: &str) -> Result<FileSource> {
        let ResolvedAgent { record, manifest, .. } = self.resolve_agent(did).await?;
        let title = manifest["name"].as_str().map(|name| one_line(name).chars().take(LONGEST_TITLE).collect());
        self.studio.add_sub_agent(parent, &record.did, title).await
    }
}

impl Studio {
    /// Where the current registry says that `did` is served.
    pub(crate) async fn locate(&self, did: &Did) -> Result<Endpoint> {
        self.directory().await?.require_unrevoked(did).map_err(Error::refused)?;
        let registry = self.registry(None).await?;
        let client = registry.reader().await?;
        Ok(match registry.entry.url {
            // The built-in hub's records are in this very database.
            None => client.endpoint_of(did).await?,
            Some(_) => Catalog::new(client, self.store.clone()).endpoint_of(did).await?,
        })
    }
}
