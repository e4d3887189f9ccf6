//! A folder that is typed here starts at the project, since the window has no current folder to speak of.

use export::{ExportRequest, Generated, WrapRequest, WrappedAgent};

commands! { |_, studio|
    plan_export(request: ExportRequest) -> Generated => export::plan_export(&studio, &request).await;
    export_agent(request: ExportRequest, folder: String, overwrite: bool) -> Generated =>
        export::export_agent(&studio, &request, &studio.project_root().join(folder), overwrite).await;
    wrap_agent(request: WrapRequest) -> WrappedAgent => {
        let folder = request.folder.as_ref().map(|folder| studio.project_root().join(folder));
        export::wrap_agent(&studio, &WrapRequest { folder, ..request }).await
    };
}
