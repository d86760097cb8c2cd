//! With the `realsense` feature, finds librealsense outside the system's folders, now and at run time.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "realsense")]
    if let Ok(prefix) = pkg_config::get_variable("realsense2", "prefix") {
        println!("cargo::rerun-if-env-changed=PKG_CONFIG_PATH");
        // conda-forge's `.pc` file has the right prefix but a wrong libdir.
        let folder = std::path::Path::new(&prefix).join("lib");
        let has_library =
            ["so", "dylib"].iter().any(|kind| folder.join("librealsense2").with_extension(kind).exists());
        if has_library && prefix != "/usr" {
            println!("cargo::rustc-link-search=native={}", folder.display());
            println!("cargo::rustc-link-arg=-Wl,-rpath,{}", folder.display());
        }
    }
}
