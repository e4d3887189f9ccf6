//! Input that is too large, too slow or easily misread.

#[cfg(target_os = "linux")]
mod crowds;
mod files;
