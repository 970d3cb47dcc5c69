fn main() {
    // The page's files are named by their content, so the compiler alone would miss new ones.
    println!("cargo::rerun-if-changed=web");
    // `migrate!` tracks the files that it embeds, but not new ones.
    println!("cargo::rerun-if-changed=migrations");
}
