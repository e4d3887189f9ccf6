use protocol::canonical::jcs;
use protocol::receipt::{Receipt, ReceiptError};
use protocol::{Did, SecretKey, sha256_hex};
use serde_json::{Value, json};

#[test]
fn a_receipt_counts_only_from_its_agent_for_its_arguments_and_in_a_shape_that_the_sdk_accepts() {
    let (key, other) = (SecretKey::from_seed(&[1; 32]), SecretKey::from_seed(&[2; 32]));
    let (agent, arguments) = (Did::from_key(&key.public()), json!({"amountUsd": 180}));
    let signed = |signer: &SecretKey, changes: Value| {
        let mut receipt = json!({
            "v": 2, "purpose": "aroha.action-receipt/v2", "agentDid": agent, "action": "book", "tainted": false,
            "argsSha256": sha256_hex(jcs(&arguments)), "at": "2027-01-01T00:00:00Z", "outcome": "executed",
        });
        changes.as_object().unwrap().iter().for_each(|(name, value)| receipt[name] = value.clone());
        receipt["signature"] = signer.sign(jcs(&receipt)).into();
        receipt
    };
    let fault = |receipt: Value, arguments: &Value| Receipt::verify(&receipt, arguments, &agent, &key.public()).err();
    let sdk_accepts = |receipt| testkit::ask_sdk("use_providers.py", &json!([{"verify": receipt}]))[0] == true;

    let good = signed(&key, json!({"mandateId": "m", "provenance": ["web"]}));
    assert!(sdk_accepts(good.clone()));
    assert_eq!(fault(good.clone(), &arguments), None);
    assert_eq!(fault(good, &json!({"amountUsd": 1})), Some(ReceiptError::Arguments));
    assert_eq!(fault(signed(&other, json!({})), &arguments), Some(ReceiptError::Signature(agent.clone())));
    for changes in
        [json!({"amountUsd": 1}), json!({"mandateId": null}), json!({"outcome": "denied"}), json!({"roomId": ""})]
    {
        assert_eq!(fault(signed(&key, changes), &arguments), Some(ReceiptError::Malformed));
    }
}
