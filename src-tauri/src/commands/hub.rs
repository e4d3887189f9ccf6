use registry::{PublishedAgent, ResolvedAgent};
use studio::hub::{HubSearch, PublishPreview, PublishRequest, RegistryAddress, RegistrySettings};
use studio::serving::{ServeRequest, Serving};

commands! { |_, studio|
    serving() -> Vec<Serving> => Ok(studio.serving().await);
    serve(request: ServeRequest) -> Serving => studio.serve(request).await;
    stop_serving(agent: String) -> () => { studio.stop_serving(&agent).await; Ok(()) };

    search_hub(text: String, page: usize) -> HubSearch => studio.search_hub(&text, page).await;
    resolve_agent(did: String) -> ResolvedAgent => studio.resolve_agent(&did).await;
    preview_publication(request: PublishRequest) -> PublishPreview => studio.preview_publication(&request).await;
    publish(request: PublishRequest, cid: String) -> PublishedAgent => studio.publish(&request, &cid).await;
    withdraw(did: String) -> () => studio.withdraw(&did).await;
    registry_settings() -> RegistrySettings => studio.registry_settings().await;
    save_registry(address: RegistryAddress, api_key: Option<String>) -> () => studio.save_registry(address, api_key).await;
}
