use studio::project::FileSource;
use studio::sagas::{Rehearsal, SagaCheck, SagaDetail, SagaFileSummary, SagaRequest, SagaResolution, SagaSummary};

commands! { |_, studio|
    saga_files() -> Vec<SagaFileSummary> => Ok(studio.saga_files());
    saga_source(name: String) -> FileSource => studio.saga_source(&name);
    check_saga(text: String) -> SagaCheck => Ok(studio.check_saga(&text));
    save_saga(name: String, text: String, revision: Option<String>) -> FileSource =>
        studio.save_saga(&name, &text, revision.as_deref());
    delete_saga(name: String) -> () => studio.delete_saga(&name);

    rehearse_saga(request: SagaRequest) -> Rehearsal => studio.rehearse_saga(request).await;
    start_saga(request: SagaRequest) -> String => studio.start_saga(request).await;
    stop_saga(id: String) -> () => studio.stop_saga(&id).await;
    resolve_saga(id: String, step: String, resolution: SagaResolution) -> () =>
        studio.resolve_saga(&id, Some(&step), resolution).await;
    sagas(before: Option<String>, limit: u32) -> Vec<SagaSummary> => studio.sagas(before.as_deref(), limit).await;
    saga(id: String) -> SagaDetail => studio.saga_with_receipts(&id).await;
}
