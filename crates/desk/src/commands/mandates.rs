use std::path::PathBuf;

use authority::audit::{ExportFormat, ExportSummary};
use protocol::Timestamp;
use studio::mandates::*;
use studio::{AuditRow, LedgerOverview, SpendPeriod};

commands! { |_, studio|
    mandates(selection: Option<MandateSelection>) -> Vec<MandateView> => match selection {
        Some(selection) => studio.select_mandates(selection).await,
        None => studio.mandates().await,
    };
    count_mandates() -> u32 => studio.count_mandates().await;
    mandate(id: String) -> MandateDetail => studio.mandate(&id).await;
    grantable_actions(agent: String) -> Vec<Grantable> => studio.grantable_actions(&agent).await;
    preview_mandate(draft: MandateDraft) -> DraftPreview => studio.preview_mandate(draft).await;
    issue_mandate(draft: MandateDraft) -> Issued => studio.issue_mandate(draft).await;
    revoke_mandate(id: String) -> String => studio.revoke_mandate(&id).await;
    mandate_templates() -> Vec<MandateTemplate> => Ok(studio.mandate_templates());
    save_template(name: String, contents: TemplateFile) -> () => studio.save_template(&name, &contents);
    save_mandate_template(name: String, id: String) -> () => studio.save_mandate_template(&name, &id).await;

    inspect(text: String, at: Option<Timestamp>) -> Inspection => studio.inspect(&text, at).await;
    what_if(chain: String, question: Question) -> GuardAnswer => studio.what_if(&chain, question).await;
    worst_case(subject: WorstCaseSubject) -> WorstCase => studio.worst_case(subject).await;

    ledger(period: SpendPeriod) -> LedgerOverview => studio.ledger(period).await;
    settle_hold(payment_id: String, spent: String) -> () => studio.settle_hold(&payment_id, &spent).await;
    audit_log(before: Option<i64>, limit: u32) -> Vec<AuditRow> => studio.audit_log(before, limit).await;
    export_audit(format: ExportFormat, path: PathBuf) -> ExportSummary => studio.export_audit_file(format, &path).await;
}
