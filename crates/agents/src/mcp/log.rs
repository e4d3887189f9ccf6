//! The last things that a server said outside the protocol.

use std::collections::VecDeque;

use parking_lot::Mutex;

use super::mask::Mask;

const MAX_LINES: usize = 500;
const MAX_LINE_CHARACTERS: usize = 2000;

pub(super) struct ServerLog {
    lines: Mutex<VecDeque<String>>,
    mask: Mask,
}

impl ServerLog {
    pub fn new(mask: Mask) -> Self {
        Self { lines: Mutex::default(), mask }
    }

    pub fn push(&self, line: &str) {
        let line = self.clean(line);
        let mut lines = self.lines.lock();
        if !line.is_empty() {
            lines.push_back(line);
        }
        if lines.len() > MAX_LINES {
            lines.pop_front();
        }
    }

    pub fn lines(&self) -> Vec<String> {
        self.lines.lock().iter().cloned().collect()
    }

    /// Masks before it shortens, so that no half of a secret is left.
    pub fn clean(&self, text: &str) -> String {
        self.mask.text(text).trim_end().chars().take(MAX_LINE_CHARACTERS).collect()
    }
}
