//! Generates the UI's types from the commands, and fails if the committed file is stale.

use std::any::TypeId;
use std::collections::{BTreeMap, HashSet};

use ts_rs::{Config, TS, TypeVisitor};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../ui/src/api/bindings.ts");

pub struct Bindings {
    config: Config,
    seen: HashSet<TypeId>,
    declarations: BTreeMap<String, String>,
    commands: Vec<String>,
}

impl Bindings {
    pub fn command<Args: TS + 'static, Output: TS + 'static>(&mut self, name: &str) {
        Args::visit_dependencies(self);
        self.visit::<Output>();
        self.commands.push(format!(
            "  {name}: {{ args: {}; result: {} }};\n",
            Args::inline(&self.config),
            Output::name(&self.config)
        ));
    }
}

impl TypeVisitor for Bindings {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if !self.seen.insert(TypeId::of::<T>()) {
            return;
        }
        if T::output_path().is_some() {
            let declaration = format!("{}export {}\n\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            let earlier = self.declarations.insert(T::ident(&self.config), declaration.clone());
            assert!(
                earlier.is_none_or(|earlier| earlier == declaration),
                "two types are named {}",
                T::ident(&self.config)
            );
        }
        T::visit_dependencies(self);
        T::visit_generics(self);
    }
}

#[test]
fn the_ui_has_the_current_types() {
    let config = Config::new().with_large_int("number");
    let mut bindings = Bindings { config, seen: HashSet::new(), declarations: BTreeMap::new(), commands: Vec::new() };
    bindings.visit::<studio::Notice>();
    bindings.visit::<studio::Error>();
    crate::commands::all().for_each(|command| (command.describe)(&mut bindings));
    let types: String = bindings.declarations.into_values().collect();
    let text = format!(
        "// Generated from Rust by `cargo test -p desk`.\n\n{types}export type Commands = {{\n{}}};\n",
        bindings.commands.concat()
    );
    if std::fs::read_to_string(FILE).ok().as_ref() != Some(&text) {
        std::fs::write(FILE, text).unwrap();
        panic!("ui/src/api/bindings.ts was stale and has been rewritten; commit it");
    }
}
