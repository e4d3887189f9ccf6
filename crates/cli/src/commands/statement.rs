use studio::market::Statement;
use studio::{Result, Studio};

use crate::output::{Exit, Output, QUIET, STRONG, paint, plain, table};

pub async fn statement(studio: &Studio, output: Output) -> Result<Exit> {
    output.show(&studio.statement().await?, render)
}

pub fn render(statement: &Statement) -> String {
    let rows = statement.obligations.iter().map(|owed| {
        let [paid, refunded, net] = [owed.paid_usd, owed.refunded_usd, owed.owed_usd].map(|usd| usd.to_string());
        let latest = owed.payments.first().cloned().unwrap_or_default();
        [owed.payer.name.clone(), owed.payee_name.clone(), paid, refunded, net, latest]
    });
    let rows = table(["WHO", "OWES", "PAID", "REFUNDED", "NET", "LATEST PAYMENT"], rows, "Nothing has been paid.");
    format!("{}\n{rows}\n{}", paint(STRONG, format!("{} owed", statement.owed_usd)), paint(QUIET, statement.note))
}

pub async fn receipt(payment: &str, studio: &Studio, output: Output) -> Result<Exit> {
    output.show(&studio.payment_receipts(payment).await?, |receipts| {
        let signed = [("Payment", Some(&receipts.paid)), ("Refund", receipts.refund.as_ref())];
        let sections = signed.into_iter().filter_map(|(title, signed)| {
            let title = format!("{title} of {}, signed by {}", receipts.payment.amount_usd, signed?.signer);
            let text = format!("{:#}\nfor {:#}", signed?.receipt, signed?.receipt_args);
            Some(format!("{}\n{}\n", paint(STRONG, title), plain(text)))
        });
        sections.chain([paint(QUIET, receipts.note)]).collect::<Vec<_>>().join("\n")
    })
}
