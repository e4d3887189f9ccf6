use protocol::Did;
use registry::{AccessGrant, PublishedAgent, ResolvedAgent, ResourcePage};
use studio::hub::{
    GrantRequest, HubSearch, LinkStatus, PublishCheck, PublishPreview, PublishRequest, PublishStep, RecordKind,
    RecordVisibility, RegistryEntry, RegistryKeys, RegistrySettings, RegistryTest, ResolvedResource, Withdrawal,
};
use studio::serving::{ServeRequest, Serving};
use studio::{Result, Studio};

async fn preview(studio: &Studio, request: &PublishRequest) -> Result<PublishPreview> {
    let mut preview = studio.registry(None).await?.preview(request).await?;
    if let Some(agent) = &preview.agent {
        let latest = suites::latest_results(studio, agent).await?;
        preview.checks.push(PublishCheck::of_tests(latest.map(|tests| (tests.passed, tests.failed, tests.ran_at))));
    }
    Ok(preview)
}

commands! { |_, studio|
    serving() -> Vec<Serving> => Ok(studio.serving().await);
    serve(request: ServeRequest) -> Serving => studio.serve(request).await;
    stop_serving(agent: String) -> () => { studio.stop_serving(&agent).await; Ok(()) };

    search_hub(text: String, page: usize) -> HubSearch => studio.registry(None).await?.search(&text, page).await;
    search_resources(kind: RecordKind, text: String, page: usize) -> ResourcePage =>
        studio.registry(None).await?.search_resources(kind, &text, page).await;
    refresh_hub() -> () => studio.registry(None).await?.refresh().await;
    resolve_agent(did: String) -> ResolvedAgent => studio.registry(None).await?.resolve_agent(&did).await;
    resolve_resource(kind: RecordKind, did: String) -> ResolvedResource =>
        studio.registry(None).await?.resolve_resource(kind, &did).await;
    add_sub_agent(did: String, parent: String) -> () =>
        studio.registry(None).await?.add_as_sub_agent(&did, &parent).await.map(drop);

    preview_publication(request: PublishRequest) -> PublishPreview => preview(&studio, &request).await;
    publish(registry: String, request: PublishRequest, cid: String) -> PublishedAgent =>
        studio.registry(Some(&registry)).await?.publish(&request, &cid, drop).await;
    publishing_step(registry: String, did: Did) -> Option<PublishStep> =>
        studio.registry(Some(&registry)).await?.publishing_step(&did).await;
    stop_publishing() -> () => { studio.stop_publishing(); Ok(()) };

    withdraw(kind: RecordKind, did: String) -> Withdrawal => studio.registry(None).await?.withdraw(kind, &did).await;
    set_visibility(kind: RecordKind, did: String, visibility: RecordVisibility) -> () =>
        studio.registry(None).await?.set_visibility(kind, &did, visibility).await;
    rotate_registered_key(did: String) -> () => studio.registry(None).await?.rotate_key(&did).await.map(drop);
    access_grants(kind: RecordKind, did: String) -> Vec<AccessGrant> => studio.registry(None).await?.grants(kind, &did).await;
    grant_access(kind: RecordKind, did: String, request: GrantRequest) -> AccessGrant =>
        studio.registry(None).await?.grant(kind, &did, &request).await;
    revoke_access(id: String) -> () => studio.registry(None).await?.revoke_grant(&id).await;

    publish_revocation(id: String) -> String => studio.registry(None).await?.publish_revocation(&id).await;
    revocation_statuses(chain: String) -> Vec<LinkStatus> => studio.registry(None).await?.revocation_statuses(&chain).await;

    registry_settings() -> RegistrySettings => studio.registry_settings().await;
    save_registry(entry: RegistryEntry, replaces: Option<String>, keys: RegistryKeys) -> () =>
        studio.save_registry(entry, replaces.as_deref(), keys).await;
    choose_registry(name: String) -> () => studio.choose_registry(&name).await;
    remove_registry(name: String) -> () => studio.remove_registry(&name).await;
    test_registry(name: String) -> RegistryTest => studio.registry(Some(&name)).await?.test().await;
}
