fn main() {
    // The starters are embedded from these folders.
    println!("cargo:rerun-if-changed=../../examples/echo");
    println!("cargo:rerun-if-changed=../../examples/travel");
}
