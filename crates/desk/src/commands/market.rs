use registry::Reputation;
use studio::market::{PaymentReceipts, Statement};

commands! { |_, studio|
    reputation(who: String) -> Reputation => studio.reputation(&who).await;
    ledger_statement() -> Statement => studio.statement().await;
    payment_receipts(id: String) -> PaymentReceipts => studio.payment_receipts(&id).await;
}
