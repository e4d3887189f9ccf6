//! What changes between two versions of a manifest.

use imara_diff::{Algorithm, BasicLineDiffPrinter, Diff, InternedInput, UnifiedDiffConfig};
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct ManifestDiffLine {
    pub change: ManifestLineChange,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ManifestLineChange {
    Kept,
    Removed,
    Added,
}

const CONTEXT_LINES: u32 = 2;

/// The changed lines and their neighbours, with a member on each line. Empty if only spacing or order differs.
pub fn manifest_diff(before: &Value, after: &Value) -> Vec<ManifestDiffLine> {
    let [before, after] = [before, after].map(|manifest| {
        let mut manifest = manifest.clone();
        manifest.sort_all_objects();
        format!("{manifest:#}\n")
    });
    let line = |line: &str| {
        let change = match line.chars().next()? {
            ' ' => ManifestLineChange::Kept,
            '-' => ManifestLineChange::Removed,
            '+' => ManifestLineChange::Added,
            _ => return None,
        };
        Some(ManifestDiffLine { change, text: line[1..].to_owned() })
    };
    unified_diff(&before, &after).lines().filter_map(line).collect()
}

/// The hunks, with no file header.
pub fn unified_diff(before: &str, after: &str) -> String {
    let input = InternedInput::new(before, after);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let mut layout = UnifiedDiffConfig::default();
    layout.context_len(CONTEXT_LINES);
    diff.unified_diff(&BasicLineDiffPrinter(&input.interner), layout, &input).to_string()
}
