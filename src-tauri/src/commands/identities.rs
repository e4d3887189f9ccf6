use studio::identity::{Identity, NewIdentity};

commands! { |_, studio|
    identities() -> Vec<Identity> => studio.identities().await;
    create_identity(identity: NewIdentity) -> Identity => studio.create_identity(identity).await;
}
