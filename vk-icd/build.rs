fn main() {
    // The loader closes a driver with its last instance, when the logger and threads may live on.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
