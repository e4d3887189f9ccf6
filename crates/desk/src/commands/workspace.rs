use std::path::PathBuf;

use agents::model::Provider;
use studio::project::Starter;
use studio::workspace::{Progress, Workspace};
use studio::{KeyStorage, ProviderSettings};

commands! { |app, studio|
    workspace() -> Workspace => studio.workspace().await;
    progress() -> Progress => studio.progress().await;
    open_project(path: PathBuf) -> () => app.show(studio.switch_to(&path).await?).await;
    open_example() -> () => app.show(studio.switch_to_example().await?).await;
    create_project(path: PathBuf, starter: Starter) -> () => {
        let project = studio.create_project(&path, starter).await?;
        suites::write_schema(project.as_ref())?;
        app.show(studio.switch_to(&project).await?).await
    };

    key_storage() -> KeyStorage => Ok(studio.key_storage().await);
    unlock_vault(passphrase: String) -> () => studio.unlock_vault(passphrase.into()).await;
    use_temporary_keys() -> () => app.use_temporary_keys().await;
    leave_temporary_keys() -> () => app.leave_temporary_keys().await;

    providers() -> Vec<ProviderSettings> => studio.providers().await;
    save_provider(provider: Provider, base_url: Option<String>, api_key: Option<String>) -> () =>
        studio.save_provider(provider, base_url, api_key).await;
    provider_models(provider: Provider) -> Vec<String> => studio.provider_models(provider).await;
}
