use std::env;

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    // Two ways to a smaller program, which need the linker that Rust ships for this target, and glibc 2.36.
    let is_packaged = env::var_os("CARGO_FEATURE_PACKAGED").is_some();
    if is_packaged && env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") {
        println!("cargo:rustc-link-arg-bins=-Wl,--icf=all,-z,pack-relative-relocs");
    }
}
