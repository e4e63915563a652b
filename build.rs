//! Links the program at a fixed address on Linux.
//!
//! Otherwise the loader rewrites 25,000 pointers at every start, which is a fifth of the time of a
//! short run. The heap, the stack and the system's libraries still lie at random addresses.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
